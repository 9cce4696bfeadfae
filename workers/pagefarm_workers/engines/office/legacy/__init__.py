"""Reads Office 97-2003, RTF and OpenDocument, mostly by way of docvortex."""
