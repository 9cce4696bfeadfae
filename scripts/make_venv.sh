#!/bin/sh
# Makes the virtual environment $1 with $PYTHON, or else the first Python that is new enough.
set -eu

venv=$1
if "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
    exit 0
fi

for python in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        "$python" -m venv "$venv" && exit 0
        echo "error: $python can't make a virtual environment." \
            "On Debian or Ubuntu: sudo apt install python3-venv" >&2
        exit 2
    fi
done

echo "error: no Python 3.11 or newer is on PATH. Name one: make demo PYTHON=/path/to/python" >&2
exit 2
