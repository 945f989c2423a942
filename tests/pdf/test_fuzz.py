"""Whatever comes in, the answer is a result or a DqError."""

import json
from contextlib import suppress

import pytest
from dqmill.core.errors import DqError
from dqmill.pdf import azure, extract, extras
from dqmill.pdf.azure import labels, replies
from dqmill.pdf.document import chosen_pages, page_ranges
from hypothesis import example, given
from hypothesis import strategies as st
from reportlab.platypus import Table

from pdf.pages import GRID, HEADER, drawn, listing, put, roster, typeset
from pdf.spoiling import quickly, scalars, spoiled
from pdf.stand_in import custom_reply


@quickly
@given(st.text("0123456789,-– end²٣", max_size=12) | st.lists(scalars, max_size=3) | scalars)
@example(2.5)
def test_page_ranges(pages):
    with suppress(DqError):
        chosen = chosen_pages(pages, 30, "a.pdf")
        assert chosen and set(chosen) <= set(range(1, 31))
        assert chosen_pages(page_ranges(chosen).partition(" ")[2], 30, "a.pdf") == chosen


points = st.lists(st.floats(-50, 900) | st.floats(), max_size=5)


@quickly
@given(st.none() | points | st.just([0, 0, 600, 800]) | st.text("01,.e-", max_size=9), points)
def test_areas_and_columns(tmp_path, area, columns):
    path = drawn(tmp_path / "a.pdf", lambda canvas: put(canvas, [HEADER, *roster(3)]))
    with suppress(DqError):
        for table in extract(path, area=area, columns=columns, output="out").tables:
            assert {len(row) for row in table.rows} <= {len(table.columns)}


@quickly
@given(st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=3)), min_size=1, max_size=6))
def test_damaged_files(tmp_path, wounds):
    path = typeset(tmp_path / "a.pdf", Table([HEADER, *roster(4)], style=GRID), pageCompression=0)
    content = bytearray(path.read_bytes())
    for place, patch in wounds:
        start = int(place * len(content))
        content[start : start + len(patch)] = patch
    path.write_bytes(content)
    with suppress(DqError):
        result = extract(path, jobs=1, ocr="never", output="out")
        assert result.tables or result.skipped


def layout_reply():
    where = [{"pageNumber": 1, "polygon": [1, 1, 2, 1, 2, 2, 1, 2]}]
    span = {"offset": 0, "length": 1}
    cell = {"content": "a", "boundingRegions": where, "spans": [span], "rowSpan": 1}
    cells = [{**cell, "rowIndex": n // 2, "columnIndex": n % 2} for n in range(4)]
    return {
        "pages": [{"pageNumber": 1, "words": [{"span": span, "confidence": 0.5}]}],
        "tables": [{"rowCount": 2, "columnCount": 2, "cells": cells}],
    }


@pytest.mark.skipif(not extras.installed("azure"), reason="the azure extra is not installed")
@quickly
@given(st.data(), st.booleans())
def test_azure_replies(tmp_path_factory, monkeypatch, data, is_layout):
    folder = tmp_path_factory.mktemp("replies")
    reply = spoiled(data, layout_reply() if is_layout else custom_reply(["page 3"]))
    monkeypatch.setattr(replies.Service, "__init__", lambda self: None)
    monkeypatch.setattr(replies.Service, "submit", lambda *_: "/result")
    monkeypatch.setattr(replies.Service, "result", lambda *_: reply)
    model = "prebuilt-layout" if is_layout else "mine"
    with suppress(DqError):
        path = listing(folder / "a.pdf", roster(1))
        result = azure.extract(path, model_id=model, build_dir=folder, csv_path=folder / "a")
        assert result.tables or result.skipped


@quickly
@given(st.data())
def test_label_files(data):
    names = ["date", "t/0/a", "t/1/a", "t/²/a", f"t/{'9' * 5000}/a"]
    before = spoiled(data, {"labels": [{"label": name, "value": []} for name in names]})
    with suppress(DqError):
        after, _, removed = labels._renumbered(json.dumps(before).encode(), "t", lambda n: n, "a")
        assert (json.loads(after), removed) == (before, 0)
