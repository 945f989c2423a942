from pathlib import Path

from dqmill.score.sheets import Row, Sheet
from hypothesis import given
from hypothesis import strategies as st

CELLS = st.text(st.sampled_from("a1 ,;\t\"'\r\n£=\\|"), max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=6))
def test_whatever_people_write_in_a_cell_survives_a_rewrite(pairs):
    rows = [{"id": f"s{n}", "title": title, "note": note} for n, (title, note) in enumerate(pairs)]
    sheet = Sheet(Path("sources.csv"), rows=list(map(Row, rows)))
    sheet.add_columns(["id", "title", "note"])
    sheet.path.write_bytes(sheet.to_bytes())
    assert [row.cells for row in Sheet.load(sheet.path).rows] == rows
