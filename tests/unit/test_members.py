"""Which files of a zip, a mail or a folder become documents, and under which names."""

import pytest

from pagefarm.inputs import find_inputs
from pagefarm_core.errors import DocumentError
from pagefarm_core.pdf.unpacking import DEEPEST_CONTAINER, unpack_members
from pagefarm_core.settings.limits import Limits
from tests.support.other_files import every_type, mail, write_files, zipped

RESULT = ["document.md", "content.json", "middle.json", "manifest.json", "tables/table-0001.csv"]


@pytest.fixture
def unpack(tmp_path):
    def unpack(name, content, **limits):
        source = write_files(tmp_path, {"source": content}) / "source"
        members = unpack_members(source, name, Limits(**limits), tmp_path / "members")
        assert all(member.path.parent == tmp_path / "members" for member in members)
        return {member.name: member.path.read_bytes() for member in members}

    return unpack


def test_names_stay_below_the_container_and_apart_from_each_other_and_from_its_result(unpack):
    names = ["../../a.txt", "/A.txt", "b\\c.md", "document.md", "tables/table-0001.csv"]
    passed_over = [
        "__MACOSX/._a.txt",
        ".git/a.txt",
        "~$a.doc",
        "a.exe",
        *(f"r/{x}" for x in RESULT),
    ]

    members = unpack("a.zip", zipped(dict.fromkeys(names + passed_over, "text")))

    assert [*members] == ["a.txt", "A-2.txt", "b/c.md", "document-2.md", "tables/table-0001-2.csv"]


def test_a_mail_gives_its_attachments_at_all_levels_but_not_the_pictures_in_its_text(unpack):
    attached = {"Maße.txt": b"\xff\xfe1\0", "a.zip": zipped({"b.md": "b"}), "torn.zip": b"PK\3\4"}
    message = mail("A", "text", attached | {"": mail("Re: a/b", "c")}, "<img src='cid:logo'>")

    members = unpack("a.eml", message.as_bytes())

    assert [*members] == ["Maße.txt", "a.zip", "a.zip/b.md", "torn.zip", "Re: a_b.eml"]
    assert members["Maße.txt"] == b"\xff\xfe1\0"


def test_an_outlook_message_gives_the_same_bytes_each_time(unpack):
    first, second = (unpack("a.msg", every_type()["visit.msg"]) for _ in range(2))

    assert first == second
    assert (first["plan.md"], b"gazpacho" in first["Lunch.eml"]) == (b"# Zeppelin", True)


def nested(levels):
    return zipped({"a.zip": nested(levels - 1)} if levels > 1 else {"a.txt": "a"})


PAIR = zipped({"a.txt": "a" * 4000, "b.txt": "b" * 4000})


@pytest.mark.parametrize(
    ("content", "limits", "cause"),
    [
        (zipped({"a.zip": PAIR, "b.zip": PAIR}), {"max_members": 5}, "5 documents"),
        (zipped({"a.zip": PAIR, "b.zip": PAIR}), {"max_bytes": 15_000}, "KiB of documents"),
        (nested(DEEPEST_CONTAINER + 1), {}, "levels"),
    ],
    ids=["count", "size", "depth"],
)
def test_the_limits_hold_for_all_levels_together(unpack, content, limits, cause):
    with pytest.raises(DocumentError, match=cause) as refusal:
        unpack("a.zip", content, **limits)

    assert refusal.value.code == "container_too_large"


def test_a_result_is_no_input_whatever_its_folder_is_called(tmp_path):
    whole = [f"Q3 report/{name}" for name in RESULT]
    unfinished = ["half/document.md", "half/tables/table-0001.csv", "half/.pagefarm-incoming/a/b"]
    own = ["notes/document.md", "notes/tables/table-0001.csv"]
    write_files(tmp_path, dict.fromkeys([*whole, *unfinished, *own], b"text"))

    assert [document.name for document in find_inputs([tmp_path]).documents] == own
    assert find_inputs([tmp_path / "Q3 report"]).documents == []
