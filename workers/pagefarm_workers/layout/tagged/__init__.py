"""Corrects a page's layout by the PDF's own tags, wherever they agree with the page."""
