"""PP-OCR on the CPU, with the page's layout worked out from geometry."""
