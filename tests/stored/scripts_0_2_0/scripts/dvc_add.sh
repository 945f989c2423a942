#!/bin/sh
# Point DVC at the present contents of data/raw and data/fetched. Run it after adding a file.
set -eu
cd "$(dirname "$0")/.."

if ! git rev-parse --git-dir >/dev/null 2>&1; then
    echo "DVC keeps its pointers in git. Run \`git init\` first." >&2
    exit 2
fi
if [ -f .dq-python ]; then
    PATH="$PATH:$(dirname "$(cat .dq-python)")"
fi
PATH="$PATH:$PWD/.venv/bin"

for folder in data/raw data/fetched; do
    if [ -d "$folder" ]; then
        dvc add --quiet "$folder"
        git add "$folder.dvc"
    fi
done
echo "The pointers are up to date. Next: git commit, then dvc push."
