"""What the API, the workers and the local runner share."""

__version__ = "0.4.0"
