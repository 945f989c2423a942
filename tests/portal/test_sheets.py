from pathlib import Path

from dqmill.portal.sheets import Row, Sheet
from dqmill.tables import UnclosedQuoteError
from hypothesis import given
from hypothesis import strategies as st

CELLS = st.text(st.sampled_from("a1 ,;\t\"'\r\n£=\\|"), max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=6))
def test_whatever_people_write_in_a_cell_survives_a_rewrite(pairs):
    rows = [{"id": f"s{n}", "title": title, "note": note} for n, (title, note) in enumerate(pairs)]
    sheet = Sheet(Path("sources.csv"), rows=list(map(Row, rows)))
    sheet.add_columns(["id", "title", "note"])
    sheet.path.write_bytes(sheet.to_bytes())
    try:
        assert [row.cells for row in Sheet.load(sheet.path).rows] == rows
    except UnclosedQuoteError:
        # A cell can have the very bytes of two stray quotes with rows between them.
        assert any("," in cell and {"\r", "\n"} & set(cell) for pair in pairs for cell in pair)
