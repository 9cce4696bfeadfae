"""The workers: engines, the parse and reduce steps, and the Celery slots that run them."""
