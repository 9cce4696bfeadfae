"""Loads a folder into a LangChain index, and answers a query with its document and page.

python examples/langchain_index.py FOLDER QUERY [-o out]

The embedding counts words, so there is no model to fetch. Put your own in its place.
"""

import argparse
import re
import zlib

from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore

from pagefarm.integrations.langchain import PagefarmLoader

DIMENSIONS = 4096


class WordEmbedding(Embeddings):
    def embed_query(self, text: str) -> list[float]:
        words = {
            zlib.crc32(word.encode()) % DIMENSIONS for word in re.findall(r"\w+", text.lower())
        }
        return [float(place in words) for place in range(DIMENSIONS)]

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder")
    parser.add_argument("query")
    parser.add_argument("-o", "--output", default="out")
    given = parser.parse_args()
    loader = PagefarmLoader(given.folder, output=given.output, size=600, skip_failed=True)
    index = InMemoryVectorStore.from_documents(loader.load(), WordEmbedding())
    for found in index.similarity_search(given.query, k=3):
        print(f"{found.metadata['source']}, page {found.metadata['page']}")
        print(f"    {' '.join(found.page_content.split())[:200]}")


if __name__ == "__main__":
    main()
