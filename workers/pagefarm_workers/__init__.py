"""The workers: engines, the parse and reduce steps, and the Celery slots that run them."""

import os

# ONNX Runtime reports to its makers unless this is set before its first import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
