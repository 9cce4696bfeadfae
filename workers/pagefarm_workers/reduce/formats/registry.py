"""The writer of each format.

To add a format:

1. add its name to `Format` in `pagefarm_core.model.options`, and to the flag's help in
   `pagefarm.cli.job_options`;
2. write a `FormatWriter` in this package, and add it to `WRITERS`;
3. add its files to `_FORMAT_FILES` in `pagefarm_core.steps.publishing`: only those are stored;
4. describe it in docs/reference/results.md, and run `make docs`.
"""

from pagefarm_core.errors import Notice
from pagefarm_core.model.options import Format
from pagefarm_workers.reduce.formats.base import FormatInput, FormatWriter
from pagefarm_workers.reduce.formats.passages import write_passages
from pagefarm_workers.reduce.formats.tables import write_tables


def _write_searchable(given: FormatInput) -> list[Notice]:
    """Few jobs need this writer, and its libraries are slow to import."""
    from pagefarm_workers.reduce.formats.searchable.writer import write_searchable

    return write_searchable(given)


WRITERS: dict[Format, FormatWriter] = {
    "passages": write_passages,
    "tables": write_tables,
    "pdf": _write_searchable,
}


def write_formats(given: FormatInput) -> list[Notice]:
    return [notice for name in given.manifest.options.formats for notice in WRITERS[name](given)]
