"""Talking to the server, and coping when it is busy, sick or ours to run."""
