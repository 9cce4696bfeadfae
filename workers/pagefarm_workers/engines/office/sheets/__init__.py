"""Reads an Excel workbook."""
