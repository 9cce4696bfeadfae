"""Fetches the benchmarks' documents into FOLDER/corpus and FOLDER/sets. Run it again to resume."""

import argparse
import logging
import sys
from pathlib import Path

import pooch

from benchmarks.documents.drafts import DRAFTS, OLMOCR, read_drafts
from benchmarks.documents.fetch import GITHUB, SOURCES, read_sources
from benchmarks.documents.truth import write_facts, write_formulas, write_tables

CREDIT = """\
Each file is its publisher's, on the terms beside it. The facts are part of olmOCR-bench, by the
Allen Institute for AI. The true texts of the images are the Tesseract project's. The set `tables`
is from the ICDAR 2013 Table Competition, by Göbel, Hassan, Oro and Orsi. The sets `columns`,
`margins`, `small_print` and `old_scans` are drafts of olmOCR-bench, from the history of
allenai/olmocr, which is under Apache-2.0.

"""

parser = argparse.ArgumentParser("python -m benchmarks.documents", description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--host", default=GITHUB, help="a mirror of GitHub's raw files")
parser.add_argument("--sources", type=Path, default=SOURCES)
parser.add_argument("--olmocr", default=OLMOCR, help="a mirror of that git repository")
parser.add_argument("--drafts", type=Path, default=DRAFTS)
given = parser.parse_args()
pooch.get_logger().setLevel(logging.WARNING)

sources, failed = read_sources(given.sources), 0
for source in sources:
    try:
        source.fetch(given.folder, given.host)
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong sum
        print(f"{source.file}: {error}", file=sys.stderr)
        failed += 1
credits = [f"{each.file}: {each.repository}, {each.path}; {each.terms}\n" for each in sources]
(given.folder / "CREDITS.txt").write_text(CREDIT + "".join(credits), "utf-8")
if failed:  # no truth is written, since a score on fewer documents would pass for the real one
    sys.exit(f"{failed} of {len(sources)} files could not be fetched. Run it again to try those.")
write_facts(given.folder / "truth", given.folder / "corpus" / "facts")
write_tables(given.folder / "truth", given.folder / "sets" / "tables")
write_formulas(given.folder / "truth" / "formulas", given.folder / "sets" / "formulas")
for draft in read_drafts(given.drafts):
    try:
        draft.fetch(given.folder / "sets", given.olmocr)
    except (OSError, ValueError) as error:
        sys.exit(f"The set {draft.name} could not be fetched: {error}")
print(f"The documents are in {given.folder}; CREDITS.txt says whose they are.")
