"""A reader for LlamaIndex."""

from collections.abc import Iterable, Iterator
from typing import Any

from llama_index.core.readers.base import BaseReader
from llama_index.core.schema import Document

from pagefarm.integrations.passages import PassageSource, Source, flat_metadata

_FOR_CITING = ("source", "page", "section")


class PagefarmReader(PassageSource, BaseReader):
    """Gives a document for each passage of files and folders, so no splitter is needed."""

    def lazy_load_data(
        self,
        sources: Source | Iterable[Source] | None = None,
        extra_info: dict[str, Any] | None = None,
    ) -> Iterator[Document]:
        for passage in self.passages(sources):
            metadata = (extra_info or {}) | flat_metadata(passage)
            # Access rights and the like are for filters, and must not reach a model as text.
            yield Document(
                id_=passage["id"],
                text=passage["text"],
                metadata=metadata,
                excluded_embed_metadata_keys=[x for x in metadata if x != "section"],
                excluded_llm_metadata_keys=[x for x in metadata if x not in _FOR_CITING],
            )
