"""Reads the files that are text: web pages, books, mails, Markdown, plain text and CSV."""
