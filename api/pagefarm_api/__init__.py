"""The HTTP API and the services that run beside it."""
