apiVersion: v2
name: pagefarm
description: An OCR farm that turns long PDFs and scans into ordered Markdown
type: application
version: 0.4.0
appVersion: "0.4.0"
