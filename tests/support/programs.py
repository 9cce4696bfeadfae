"""Outside programs that some tests need."""

import os
import shutil

import pytest


def program(name):
    """Its path. Without it the test is skipped, or in CI fails."""
    if path := shutil.which(name):
        return path
    reason = f"needs {name} on PATH; `make test` gets it where it can"
    return pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)
