from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import link
from dqmill.tables import HandTable, Row, UnclosedQuoteError
from hypothesis import given
from hypothesis import strategies as st

CELLS = st.text(st.sampled_from("a1 ,;\t\"'\r\n£=\\|"), max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=6))
def test_whatever_people_write_in_a_cell_survives_a_rewrite(pairs):
    rows = [{"id": f"s{n}", "title": title, "note": note} for n, (title, note) in enumerate(pairs)]
    sheet = HandTable(Path("sources.csv"), rows=list(map(Row, rows)))
    sheet.add_columns(["id", "title", "note"])
    sheet.path.write_bytes(sheet.to_bytes())
    try:
        assert [row.cells for row in HandTable.load(sheet.path).rows] == rows
    except UnclosedQuoteError:
        # A cell can have the very bytes of two stray quotes with rows between them.
        assert any("," in cell and {"\r", "\n"} & set(cell) for pair in pairs for cell in pair)


PATH = Path("ranks.csv")
COLUMNS = ["value", "standard"]


def test_a_verdict_with_too_many_cells_is_refused_and_not_rewritten(dq):
    people = pd.DataFrame({"name": ["Ann Lee", "Bo Diaz"], "born": ["1970-01-02", "1981-03-04"]})
    link(people, people).save_pairs_to_excel("pairs.xlsx")
    verdicts = Path("data/hand/verdicts.csv")
    verdicts.parent.mkdir(parents=True)
    written = "left_id,right_id,verdict,note\nl1,r1,same,same person, confirmed by phone\n"
    verdicts.write_text(written)
    result = dq("review", "pairs.xlsx", "--author", "Kim")
    assert result.exit_code == 2 and "line 2: This row has more cells" in result.stderr
    assert verdicts.read_text() == written
    with pytest.raises(DqError, match="line 2: This row has more cells"):
        link(people, people)


def test_an_added_row_leaves_the_other_bytes_alone():
    written = b'Ranks\r\n\r\nValue;Standard;Asked by\r\n"Lt" ;lieutenant;Kim\r\nCpl;corporal;'
    PATH.write_bytes(written)
    with HandTable.editing(PATH, COLUMNS) as table:
        table.append({"standard": "sergeant; 1st", "value": "=Sgt"})
    assert PATH.read_bytes() == written + b'\r\n\'=Sgt;"sergeant; 1st";\r\n'
    entries = HandTable.read(PATH, COLUMNS).entries(COLUMNS)
    assert entries[-1] == (6, {"value": "=Sgt", "standard": "sergeant; 1st"})


def test_an_edit_keeps_the_columns_and_spellings_of_people():
    PATH.write_text("Note;Value:;Standard;note\na;Lt;lt; b\nc;Cpl;corporal;d\n;Pte;private;\n")
    with HandTable.editing(PATH, COLUMNS) as table:
        table.update(table.rows[0], {"standard": "lieutenant", "Author": "Kim"})
        del table.rows[2]
    assert PATH.read_text() == (
        "Note;Value:;Standard;note;Author\na;Lt;lieutenant; b;Kim\nc;Cpl;corporal;d;\n"
    )


def test_a_block_that_fails_or_changes_nothing_writes_nothing():
    with HandTable.editing(PATH, COLUMNS):
        pass
    with pytest.raises(KeyError), HandTable.editing(PATH, COLUMNS) as table:
        table.append({"value": "Lt", "standard": "lieutenant"})
        raise KeyError
    assert not PATH.exists()


def test_what_a_spreadsheet_saved_meanwhile_is_not_overwritten():
    with pytest.raises(DqError, match="another program"), HandTable.editing(PATH) as table:
        table.append({"value": "Lt"})
        PATH.write_text("value\nSgt\n")
    assert PATH.read_text() == "value\nSgt\n"


def test_edits_at_once_lose_no_row():
    def add(number):
        with HandTable.editing(PATH, COLUMNS) as table:
            table.append({"value": f"v{number}", "standard": "x"})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(8)))
    assert sorted(row["value"] for row in HandTable.read(PATH).rows) == [f"v{n}" for n in range(8)]
