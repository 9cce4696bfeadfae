"""Engines that send pages to a vision model on an OpenAI-compatible server."""
