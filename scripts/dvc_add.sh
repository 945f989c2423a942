#!/bin/sh
# Point DVC at the present contents of data/raw and data/fetched. Run it after adding a file.
set -eu
cd "$(dirname "$0")/.."

if [ -f .dq-python ]; then
    PATH="$PATH:$(dirname "$(cat .dq-python)")"
fi
PATH="$PATH:$PWD/.venv/bin"

exec dataquality track "$@"
