"""The writers that the reducer, the API and the client share: Markdown, passages and tables."""
