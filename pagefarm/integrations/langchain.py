"""A document loader for LangChain."""

from collections.abc import Iterator

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from pagefarm.integrations.passages import PassageSource, flat_metadata


class PagefarmLoader(PassageSource, BaseLoader):
    """Gives a document for each passage of files and folders, so no splitter is needed."""

    def lazy_load(self) -> Iterator[Document]:
        for passage in self.passages():
            yield Document(passage["text"], id=passage["id"], metadata=flat_metadata(passage))
