"""Turn PDFs and scans into ordered Markdown."""
