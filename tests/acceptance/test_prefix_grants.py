"""Owners' `s3://` prefixes and results, on a real farm."""

import pytest

from pagefarm_core.store import open_store
from tests.support.api_calls import Caller, answer, fresh_pdf, refusal
from tests.support.script import calm_markdown, numbered_pdf
from tests.support.servers import HOST, eventually, free_port

pytestmark = pytest.mark.slow

NOT_ALLOWED, TAKEN = (403, "prefix_not_allowed"), (422, "output_taken")


@pytest.fixture(scope="module")
def farm(make_module_farm):
    """The second replica has the settings of a farm that grants nothing."""
    farm = make_module_farm(server_keys="a-key,b-key,feed-key", admin_keys="root")
    places = {name: f"{farm.prefix}/{name}" for name in ("anns", "bobs", "common", "in", "out")}
    shared = {"ingest_source": places["in"], "ingest_output": places["out"], "api_key": "feed-key"}
    shared |= {"key_owners": "ann:a-key,bob:b-key"}
    grants = "ann:{anns},bob:{bobs},*:{common}".format(**places)
    worker = farm.start_worker(wait=False)
    farm.start_api(allowed_prefixes=grants, **shared)
    farm.start_api(port := free_port(), allowed_prefixes=places["anns"], **shared)
    farm.await_worker(worker)
    farm.ann, farm.bob, farm.feed, farm.root = (
        Caller(farm.url, key) for key in ("a-key", "b-key", "feed-key", "root")
    )
    farm.ungranted_url, farm.places = f"http://{HOST}:{port}", places
    return farm


@pytest.fixture(autouse=True)
def calm_engine(farm):
    yield
    farm.script.reset()


def event_for(uri):
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    written = {"bucket": {"name": bucket}, "object": {"key": key}}
    return {"Records": [{"eventName": "ObjectCreated:Put", "s3": written}]}


def ways_to_name(caller, theirs, own):
    """Every request that reads, lists or writes under `theirs`."""
    yield caller.post("/v1/jobs", json={"source": f"{theirs}/a.pdf"})
    yield caller.post("/v1/jobs", json={"source": f"{theirs}/absent.pdf"})
    yield caller.submit(fresh_pdf(), output=theirs)
    for places in ({"source": theirs, "output": own}, {"source": own, "output": theirs}):
        yield caller.post("/v1/ingest", json=places | {"dry_run": True})
        yield caller.post("/v1/events/s3", params=places, json=event_for(f"{theirs}/a.pdf"))


@pytest.mark.parametrize("name", ["anns", "in", "out"])
def test_a_key_can_neither_read_nor_list_nor_write_anothers_prefix(farm, s3, name):
    theirs = farm.places[name]
    s3.put(f"{theirs}/a.pdf", numbered_pdf(1))

    for response in ways_to_name(farm.bob, theirs, farm.places["bobs"]):
        assert refusal(response) == NOT_ALLOWED
    assert refusal(farm.bob.post("/v1/ingest", json={})) == NOT_ALLOWED
    owner = farm.ann if name == "anns" else farm.feed
    for caller in (owner, farm.root):
        job = caller.ended(caller.post("/v1/jobs", json={"source": f"{theirs}/a.pdf"}))
        assert job["state"] == "succeeded"


def test_a_retry_needs_the_grant_too(farm):
    job = farm.ann.convert(fresh_pdf(), output=f"{farm.places['anns']}/again", batch="again")
    ann, more = Caller(farm.ungranted_url, "a-key"), {"formats": ["passages"]}

    assert refusal(ann.post(f"/v1/jobs/{job['id']}/retry", json=more)) == NOT_ALLOWED
    change = answer(ann.post("/v1/batches/again/retry", json=more))
    assert (change["changed"], change["warnings"][0]["code"]) == (0, "prefix_not_allowed")
    retried = farm.ann.post(f"/v1/jobs/{job['id']}/retry", json=more)
    assert farm.ann.ended(retried)["state"] == "succeeded"


def test_in_a_shared_prefix_no_job_replaces_another_owners_result(farm, s3):
    output, source = (f"{farm.places['common']}/{name}" for name in ("kept", "scans"))
    s3.put(f"{source}/paper.pdf", numbered_pdf(1, "Bob"))
    anns = farm.ann.convert(numbered_pdf(1, "Ann"), output=output)

    for caller in (farm.bob, farm.root):
        assert refusal(caller.submit(fresh_pdf(), output=output, batch="sent")) == TAKEN
    assert farm.ann.delete(f"/v1/jobs/{anns['id']}").status_code == 204
    named = {"source": f"{source}/paper.pdf", "output": output}
    assert refusal(farm.bob.post("/v1/jobs", json=named | {"batch": "named"})) == TAKEN
    for batch in ("sent", "named"):
        refused = answer(farm.bob.get(f"/v1/batches/{batch}/refused"))["files"]
        assert [(x["name"], x["error"]["code"]) for x in refused] == [("paper.pdf", "output_taken")]
    report = answer(farm.bob.post("/v1/ingest", json={"source": source, "output": output}))
    assert [one["error"]["code"] for one in report["objects"]] == ["output_taken"]
    assert s3.get(f"{output}/paper.pdf/document.md").decode() == calm_markdown(1, "Ann")

    farm.ann.convert(numbered_pdf(1, "Newer"), output=output)
    assert s3.get(f"{output}/paper.pdf/document.md").decode() == calm_markdown(1, "Newer")


def test_a_folder_is_taken_while_a_job_runs_and_free_if_it_leaves_nothing(farm, s3):
    output = f"{farm.places['common']}/racing"
    farm.script.set(1, "gate")
    anns = answer(farm.ann.submit(fresh_pdf(), output=output))

    assert refusal(farm.bob.submit(fresh_pdf(), output=output)) == TAKEN
    answer(farm.ann.post(f"/v1/jobs/{anns['id']}/cancel"))
    farm.script.reset()
    assert farm.bob.convert(numbered_pdf(1, "Bob"), output=output)["state"] == "succeeded"
    assert refusal(farm.ann.post(f"/v1/jobs/{anns['id']}/retry")) == TAKEN
    assert s3.get(f"{output}/paper.pdf/document.md").decode() == calm_markdown(1, "Bob")


def test_a_result_from_before_claims_belongs_to_its_jobs_owner(farm, s3):
    output = f"{farm.places['common']}/older"
    before = set(s3.keys(farm.store))
    farm.ann.convert(fresh_pdf(), output=output)
    [claim] = [key for key in set(s3.keys(farm.store)) - before if key.startswith("claims/")]
    open_store(farm.store).delete([claim])

    assert refusal(farm.bob.submit(fresh_pdf(), output=output)) == TAKEN
    assert farm.ann.convert(fresh_pdf(), output=output)["state"] == "succeeded"


def test_an_admin_does_not_replace_the_result_in_an_owners_own_prefix(farm):
    output = f"{farm.places['bobs']}/own"
    claims = [key for key in farm.stored_keys() if key.startswith("claims/")]
    farm.bob.convert(fresh_pdf(), output=output)

    assert refusal(farm.root.submit(fresh_pdf(), output=output)) == TAKEN
    assert [key for key in farm.stored_keys() if key.startswith("claims/")] == claims


def test_an_admins_backfill_does_not_lock_ingestion_out(farm, s3):
    source, result = f"{farm.places['in']}/fed.pdf", f"{farm.places['out']}/fed.pdf/document.md"

    for caller, label in ((farm.feed, "One"), (farm.root, "Two"), (farm.feed, "Three")):
        s3.put(source, numbered_pdf(1, label))
        [queued] = answer(caller.post("/v1/events/s3", json=event_for(source)))["objects"]
        farm.finish(queued["job"])

        assert s3.get(result).decode() == calm_markdown(1, label)


def test_by_default_no_key_of_several_has_a_prefix(make_farm, s3):
    farm = make_farm(server_keys="a-key,b-key")
    api = farm.start_api()
    s3.put(f"{farm.prefix}/anns/a.pdf", numbered_pdf(1))

    for response in ways_to_name(
        Caller(farm.url, "b-key"), f"{farm.prefix}/anns", f"{farm.prefix}/bobs"
    ):
        assert refusal(response) == NOT_ALLOWED
        assert "NAME:PREFIX" in response.json()["remedy"]
    eventually(lambda: "prefix_without_owner" in api.output)
