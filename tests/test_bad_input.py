"""Every command that reads a file refuses a bad one: exit 2, the cause, and no file harmed."""

import gzip
import random

import pytest

GOOD = b"id,name,day\n1,Ada Quill,2020-01-01\n2,Bo Marsh,2020-01-02\n"
BAD_FILES = {
    "missing": None,
    "empty": b"",
    "binary": random.Random(0).randbytes(4000),
    "web page": b"<!DOCTYPE html><html><body>Not found</body></html>",
    "cut-off gzip": gzip.compress(GOOD * 500)[:-20],
    "cut-off workbook": b"PK\x03\x04" + bytes(60),
    "unclosed quote": b'id,name,day\n1,"Ada,2020-01-01\n2,Bo,2020-01-02\n',
    "deeply nested": b"[" * 200_000 + b"]" * 200_000,
}
HISTORY = (
    "--date-column day --on 2020-01-02 --start 2019-12-01 --end 2020-01-01 --threshold count(*)=2"
)
COMMANDS = [
    "read BAD",
    "profile BAD",
    "suggest BAD name -o new.csv",
    "suggest good.csv name --known BAD -o new.csv",
    "link BAD good.csv --id id -o out.csv",
    "link good.csv BAD --id id -o out.csv",
    "dedupe BAD --id id -o out.csv",
    "review BAD",
    "diff good.csv BAD --key id -o out.csv",
    "check good.csv --schema BAD",
    "check good.csv --suite BAD",
    "suggest-checks BAD",
    f"history BAD {HISTORY}",
    "extract BAD -o tables",
    "run BAD",
    "deploy BAD",
]
WRONG_NAMES = [
    "read good.csv --encoding nonsense",
    "read good.csv --header 99",
    "suggest good.csv nonsense",
    "link good.csv good.csv --id nonsense -o out.csv",
    "dedupe good.csv --id nonsense -o out.csv",
    "diff good.csv good.csv --key nonsense -o out.csv",
    f"history good.csv {HISTORY.replace('column day', 'column nonsense')}",
    "why nonsense",
    "query nonsense",
    "rules nonsense",
    "check --dir nonsense",
]


def refusal(dq, folder, command):
    (folder / "good.csv").write_bytes(GOOD)
    (folder / "out.csv").write_text("precious")

    def files():
        return {
            f: f.read_bytes() for f in folder.rglob("*") if f.is_file() and ".dq" not in f.parts
        }

    before = files()
    result = dq(*command.replace("BAD", "bad.csv").split())
    assert result.exit_code == 2, result.output
    assert files() == before
    return result.output


@pytest.mark.parametrize("kind", BAD_FILES)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_bad_file_is_refused_by_name(dq, tmp_path, command, kind):
    if BAD_FILES[kind] is not None:
        (tmp_path / "bad.csv").write_bytes(BAD_FILES[kind])
    assert "bad.csv" in refusal(dq, tmp_path, command)


@pytest.mark.parametrize("command", WRONG_NAMES)
def test_a_wrong_column_or_option_is_refused_by_name(dq, tmp_path, command):
    message = refusal(dq, tmp_path, command)
    assert "nonsense" in message or "99" in message
