"""The manual agrees with the source. `mkdocs build` checks the links and anchors inside it."""

import re
from pathlib import Path

import pytest
from markdown.extensions.toc import slugify

from pagefarm_core.model.doubts import DOUBT_CODES
from scripts import commands_doc
from tests.support.source_codes import codes_in

ROOT = Path(__file__).parents[2]
PACKAGES = ("pagefarm", "api/pagefarm_api", "workers/pagefarm_workers", "core/pagefarm_core")
SOURCES = [path for package in PACKAGES for path in sorted((ROOT / package).rglob("*.py"))]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(path):
    return path.read_text("utf-8")


def exists(link):
    path, _, anchor = link.partition("#")
    if not anchor or not (ROOT / path).is_file():
        return (ROOT / path).exists()
    headings = re.findall(r"^#+ (.*)", text_of(ROOT / path), re.MULTILINE)
    return anchor in [slugify(heading, "-") for heading in headings]


def test_the_command_reference_is_current():
    assert text_of(commands_doc.PATH) == commands_doc.render(), "run `make docs`"


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"])
def test_links_from_outside_the_manual_lead_somewhere(page):
    links = re.findall(r"(?:\]\(|src=\")(?!https?:)([^)\"]+)", text_of(ROOT / page))

    assert links
    assert [link for link in links if not exists(re.sub("^#", f"{page}#", link))] == []


def test_pages_that_messages_and_comments_cite_exist():
    files = [*SOURCES, *ROOT.glob("deploy/**/*.yaml")]
    files += [ROOT / name for name in ("Makefile", "docker-compose.yml", ".env.example")]
    cited = {link for file in files for link in re.findall(r"docs/[\w/-]+\.md", text_of(file))}

    assert cited
    assert [link for link in cited if not exists(link)] == []


def test_files_of_the_source_that_the_manual_names_exist():
    folders = "api|benchmarks|core|deploy|pagefarm|scripts|tests|workers"
    named = {
        path for page in PAGES for path in re.findall(rf"`((?:{folders})/[\w./-]*)`", text_of(page))
    }

    assert named
    assert [path for path in named if not exists(path)] == []


def test_the_index_leads_to_every_page():
    docs = ROOT / "docs"
    linked = {docs / link for link in re.findall(r"\]\(([^)#]+)", text_of(docs / "index.md"))}

    assert {*docs.rglob("*.md")} - linked == {docs / "index.md"}


@pytest.fixture(scope="module")
def listed_codes():
    return re.findall(r"^\| `(\w+)` \|", text_of(ROOT / "docs/reference/codes.md"), re.MULTILINE)


@pytest.fixture(scope="module")
def codes():
    return codes_in(SOURCES) | {*DOUBT_CODES}


def test_every_code_in_the_source_has_one_row(codes, listed_codes):
    assert {"wrong_password", "hidden_text", "vision_server_down", "reader_crashed"} <= codes
    assert codes - {*listed_codes} == set()
    assert listed_codes == sorted({*listed_codes})


def test_every_listed_code_is_still_in_the_source(codes, listed_codes):
    source = "".join(map(text_of, SOURCES))
    unseen = {*listed_codes} - codes

    # Some are put together, or come from a table of names.
    assert {code for code in unseen if f'"{code}"' not in source} == {
        "equation_left_out",
        "table_left_out",
    }
