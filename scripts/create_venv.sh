#!/bin/sh
# Create .venv with the pinned packages and this checkout of dqmill. `make` runs this on first use.
set -eu
cd "$(dirname "$0")/.."

for candidate in python3 python3.13 python3.12 python3.11 none; do
    "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done
if [ "$candidate" = none ]; then
    echo "dqmill needs Python 3.11 or later, as python3 on the PATH."
    exit 2
fi

echo "Installing the pinned packages into .venv. This takes a few minutes, once."
[ -x .venv/bin/pip ] || "$candidate" -m venv .venv
.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements.txt
.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .
touch .venv/installed
