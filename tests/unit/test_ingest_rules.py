"""Reading notifications, and judging objects by their keys."""

import json

import pytest

from pagefarm.feed.sqs import client_arguments
from pagefarm_api.ingestion.events import Written, read_event
from pagefarm_api.ingestion.prefixes import Prefixes
from pagefarm_core.errors import BadRequest, SettingsError
from pagefarm_core.requests.ingest_request import IngestOptions
from pagefarm_core.settings import Settings
from pagefarm_core.store.uri import S3Uri
from tests.support.buckets import s3_event

KEY = "in/100% a+b %20 报告.pdf"
PUT = s3_event(f"s3://b/{KEY}")


def prefixes(source="s3://b/in", output="s3://b/out"):
    return Prefixes.of(IngestOptions(source=source, output=output), Settings(store="s3://b/farm"))


def bridged(kind, key):
    return {"detail-type": kind, "detail": {"bucket": {"name": "b"}, "object": {"key": key}}}


@pytest.mark.parametrize(
    "event",
    [
        PUT,
        s3_event(f"s3://b/{KEY}", "s3:ObjectCreated:CompleteMultipartUpload"),
        {"Type": "Notification", "Message": json.dumps(PUT)},
        {"event_type": "update", "key": f"/buckets/b/{KEY}", "message": {"new_entry": {}}},
        {
            "event_type": "rename",
            "key": "/buckets/b/in/old.tmp",
            "message": {"new_parent_path": "/buckets/b/in", "new_entry": {"name": KEY[3:]}},
        },
    ],
)
def test_a_key_is_decoded_exactly_as_often_as_it_was_encoded(event):
    assert read_event(event) == [Written("b", (KEY,))]


def test_a_key_from_eventbridge_is_tried_as_it_is_and_decoded():
    assert read_event(bridged("Object Created", "a+b")) == [Written("b", ("a+b", "a b"))]


@pytest.mark.parametrize(
    ("event", "verdict"),
    [
        ({"Event": "s3:TestEvent"}, "test_event"),
        (s3_event("s3://b/a.pdf", "ObjectRemoved:Delete"), "other_event"),
        (bridged("Object Deleted", "a.pdf"), "other_event"),
        ({"event_type": "delete", "key": "/buckets/b/a.pdf"}, "other_event"),
        ({"event_type": "create", "key": "/topics/log"}, "other_event"),
    ],
)
def test_an_event_that_writes_no_object_is_skipped(event, verdict):
    assert read_event(event) == [verdict]


@pytest.mark.parametrize(
    "event",
    [
        {},
        {"Records": 1},
        {"Records": [None]},
        {"Records": [{"eventName": "ObjectCreated:Put", "s3": {}}]},
        {"Type": "Notification", "Message": "hello"},
        {"Type": "Notification", "Message": "[]"},
        {"Type": "Notification", "Message": json.dumps(bridged("Object Created", "\ud800"))},
        bridged("Object Created", 7),
    ],
)
def test_anything_else_is_malformed(event):
    with pytest.raises(BadRequest, match="not a bucket notification"):
        read_event(event)


@pytest.mark.parametrize(
    ("source", "output", "uri", "verdict"),
    [
        ("s3://b/in", "s3://b/out", "s3://b/in/a/b.TIFF", None),
        ("s3://b/in", "s3://b/out", "s3://b/in/images/scan.png", None),
        ("s3://b/in", "s3://b/out", "s3://b/inbox/a.pdf", "outside_source"),
        ("s3://b/in", "s3://b/out", "s3://c/in/a.pdf", "outside_source"),
        ("s3://b/in", "s3://b/out", "s3://b/in/a.pdf/", "folder"),
        ("s3://b/in", "s3://b/out", "s3://b/in/a.pdf.json", "other_type"),
        ("s3://b/in", "s3://b/out", f"s3://b/in/old/a.pdf/images/{'0' * 24}.jpg", "own_output"),
        ("s3://b", "s3://b/out", "s3://b/out/a.png", "own_output"),
        ("s3://b", "s3://b/out", "s3://b/farm/data/1/work/1/chunks/1-4.pdf", "own_output"),
        ("s3://b/in", "s3://b", "s3://b/in/a.pdf", None),
    ],
)
def test_a_key_says_whether_the_object_is_a_document(source, output, uri, verdict):
    assert prefixes(source, output).reason_to_skip(S3Uri.parse(uri)) == verdict


def test_keys_that_differ_only_in_odd_characters_get_results_of_their_own():
    keys = ["in/a/b.pdf", "in/a//b.pdf", "in/a\\b.pdf", "in//a/b.pdf"]

    names = [prefixes().name_of(S3Uri("b", key)) for key in keys]

    assert names[0] == "a/b.pdf"
    assert len(set(names)) == len(keys)


def test_the_source_cannot_be_the_output():
    with pytest.raises(BadRequest, match="same prefix"):
        prefixes("s3://b/in", "s3://b/in/")


def test_a_queues_url_gives_its_region_or_its_server():
    on_aws, elsewhere = "https://sqs.us-gov-west-1.amazonaws.com/1/q", "http://queues:9324/1/q"

    assert client_arguments(on_aws) == {"region_name": "us-gov-west-1"}
    assert client_arguments(elsewhere) == {"endpoint_url": "http://queues:9324"}
    with pytest.raises(SettingsError):
        client_arguments("arn:aws:sqs:us-east-1:1:q")
