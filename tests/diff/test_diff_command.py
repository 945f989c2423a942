import csv
import io
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

FILES = ("old.csv", "new.csv", "--key", "id")


@pytest.fixture(autouse=True)
def two_files(outside_the_example):
    Path("old.csv").write_text("id,name,rank\n1,Ann,Sgt\n2,Bo,Lt\n3,Cy,Sgt\n")
    Path("new.csv").write_text("id,name,rank,unit\n3,Cy,sergeant,K9\n1,Ann,Sgt,\n4,Di,Lt,\n")


def test_the_summary_comes_before_the_rows(dq):
    result = dq("diff", *FILES)
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "old.csv → new.csv, by id",
        "1 added, 1 removed, 1 changed, 1 unchanged (3 → 3 rows)",
        "Columns added: unit",
        "",
        "Changes by column",
        "  rank: 1 cell",
        "    1 × Sgt → sergeant",
        "",
        "Changed",
        "~ id=3  (line 2)  Cy, K9",
        "    rank: Sgt → sergeant",
        "",
        "Added",
        "+ id=4  (line 4)  name=Di rank=Lt",
        "",
        "Removed",
        "- id=2  (line 3)  name=Bo rank=Lt",
    ]


def test_exit_code_only_when_asked(dq):
    assert dq("diff", *FILES, "--exit-code").exit_code == 1
    assert dq("diff", "old.csv", "old.csv", "--exit-code").exit_code == 0


def test_json(dq):
    found = json.loads(dq("diff", *FILES, "--json").stdout)
    assert (found["added"], found["removed"], found["changed"]) == (1, 1, 1)
    assert found["columns_added"] == ["unit"]
    cells = {"rank": {"old": "Sgt", "new": "sergeant"}}
    assert found["changed_rows"] == [
        {"key": {"id": "3"}, "old_line": 4, "new_line": 2, "cells": cells}
    ]


def test_a_limit_cuts_the_lists_and_never_the_counts(dq):
    Path("new.csv").write_text("id\n" + "".join(f"k{n}\n" for n in range(2500)))
    assert len(json.loads(dq("diff", *FILES, "--json").stdout)["added_rows"]) == 2500
    found = json.loads(dq("diff", *FILES, "--json", "--limit", 2).stdout)
    assert (found["added"], len(found["added_rows"])) == (2500, 2)
    assert "and 2,490 more" in dq("diff", *FILES).stdout
    assert "id=k2499" in dq("diff", *FILES, "--all").stdout


def test_csv_has_a_line_for_each_cell(dq):
    dq("diff", *FILES, "-o", "out.csv")
    lines = Path("out.csv").read_text().splitlines()
    assert lines[:3] == [
        "table,change,key,old_line,new_line,column,old,new",
        ",column added,,,,unit,,",
        ",changed,3,4,2,rank,Sgt,sergeant",
    ]
    assert ",removed,2,3,,name,Bo," in lines


def test_cells_stay_text_in_every_format(dq):
    Path("new.csv").write_text('id,name,rank\n1,<b>Ann,=1+1\n2,"\x1b[2J\nBo",-4.5\n')
    page = dq("diff", *FILES, "--format", "html").stdout
    assert "<ins>&lt;b&gt;Ann</ins>" in page
    assert "<b>Ann" not in page
    assert "\\x1b[2J\\nBo" in dq("diff", *FILES).stdout
    records = csv.DictReader(io.StringIO(dq("diff", *FILES, "--format", "csv").stdout))
    assert {"'=1+1", "-4.5"} <= {record["new"] for record in records}


def test_a_change_at_the_end_of_a_long_cell_shows(dq):
    for name in ("old", "new"):
        Path(f"{name}.csv").write_text(f"id,story\n1,{'word ' * 100}{name}\n")
    assert 'word old" → "…' in dq("diff", *FILES).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old.csv", "absent.csv"], "absent.csv"),
        (["old.csv"], "nothing to compare this file with"),
        (["old.csv", "new.csv", "-k", "badge"], 'no column "badge"'),
        (["old.csv", "new.csv", "-o", "new.csv"], "one of the files"),
        (["old.csv", "new.csv", "old.csv", "new.csv"], "too many"),
        (["old.csv", "new.csv", "-o", "out.xlsx"], "not xlsx"),
        (["-", "-"], "standard input"),
        ([], "no fused or released table"),
    ],
)
def test_mistakes_are_explained(dq, arguments, message):
    result = dq("diff", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("form", ["text", "json", "csv", "html"])
def test_no_format_can_steer_a_terminal(form):
    Path("new.csv").write_text("id,name\x1b[31m,rank\n1,x,\x1b[2J\x9b\n", encoding="utf-8")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "dqmill", "diff", *FILES, "--format", form]
    with subprocess.Popen(command, stdout=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    assert "[2J" in shown.decode()
    assert not {"\x1b", "\x9b"} & set(shown.decode())


@pytest.mark.parametrize("form", ["text", "json", "csv", "html"])
def test_a_value_that_leaves_with_its_column_is_shown(dq, file, form):
    file("old.csv", "sku,note\nk1,fragile\nk2,heavy\nk3,\n")
    file("new.csv", "sku,remark\nk2,heavy\nk1,\nk3,\n")
    shown = dq("diff", "old.csv", "new.csv", "--key", "sku", "--format", form).stdout
    assert "fragile" in shown
    assert "heavy" not in shown


def test_a_column_that_nothing_replaces_loses_every_value(dq, file):
    file("old.csv", "sku,note,a\nk1,x,1\nk2,y,1\nk3,z,1\nk4,gone with its row,1\n")
    file("new.csv", "sku,other\nk1,x\nk2,q\nk3,r\n")
    found = json.loads(dq("diff", "old.csv", "new.csv", "--ignore", "a", "--json").stdout)
    assert found["lost"] == {"note": 3}


def test_markdown_has_no_cell_unless_asked_and_keeps_text_as_text(dq, file):
    from markdown_it import MarkdownIt

    odd = "`<b>|[x](y)"
    file("old.csv", f"id,{odd}\nkey1,before\n")
    file("new.csv", f'id,{odd}\nkey1,"after\n```\n<img src=x>"\n')
    plain = dq("diff", *FILES, "--format", "markdown").stdout
    assert "| 1 | 1 | 0 | 0 | 1 |" in plain
    assert not any(cell in plain for cell in ("key1", "before", "after"))
    assert dq("diff", *FILES, "--all", "-o", "all.md").exit_code == 0
    page = MarkdownIt("commonmark").enable("table").render(Path("all.md").read_text())
    assert "before" in page
    assert "<code>`&lt;b&gt;|[x](y)</code>" in page
    assert not any(tag in page for tag in ("<b>", "<img", "<a "))
