from pathlib import Path

import pytest
from dqmill import DqError, data
from dqmill.add import decide, undecided
from dqmill.clean import Intake, parse_dates, parse_money
from dqmill.project import Project

HEADERS = "header,column,file,suggestion,why\nPayee,supplier\nDate,date\nAmount,amount\n"


@pytest.fixture
def build(monkeypatch):
    """Saves files under data/, and runs what a drafted script would."""
    Path("dq_config.json").write_text("{}")
    notes = Project.find().notes_of("clean/payment.py")
    notes.mkdir(parents=True)
    monkeypatch.setenv("DQ_NOTES_DIR", str(notes))

    def run(hand=None, **files):
        texts = {f"raw/{name}.csv": text for name, text in files.items()}
        texts |= {f"hand/payment/{name}.csv": text for name, text in (hand or {}).items()}
        if not data("hand/payment/headers.csv").exists():
            texts.setdefault("hand/payment/headers.csv", HEADERS)
        for name, text in texts.items():
            data(name).parent.mkdir(parents=True, exist_ok=True)
            data(name).write_text(text)
        intake = Intake(data("raw/*"), data("hand/payment"))
        rows = intake.correct(intake.stack(["supplier", "date", "amount"]))
        rows = intake.convert(intake.convert(rows, parse_dates, "date"), parse_money, "amount")
        run.files, run.aside = intake.account(rows), intake.set_aside()
        return rows.astype("str").fillna("").to_dict("list")

    return run


def test_each_file_shows_its_own_day_order_and_decimal_mark(build):
    rows = build(
        a="Payee,Date,Amount\nAcme,25/03/2024,1200.5\nBirch,02/04/2024,N/A\n",
        b="AMOUNT;DATE;PAYEE\n2.040,10;03/28/2024;Cobalt\n7,00;04/02/2024;Dune\n",
    )
    assert rows["date"] == ["2024-03-25", "2024-04-02", "2024-03-28", "2024-04-02"]
    assert rows["amount"] == ["1200.50", "", "2040.10", "7.00"]
    assert rows["source_line"] == ["2", "3", "2", "3"]
    assert build.aside["text"].tolist() == ["N/A"] and not undecided()


def test_a_new_header_is_a_question_and_keeps_its_text(build):
    rows = build(a="Payee,Sum\nAcme,12.50\nBirch,7.25\n")
    (question,) = undecided()
    assert rows["amount"] == ["", ""] and build.aside["text"].tolist() == ["12.50", "7.25"]
    assert (question.kind, question.rows, question.examples) == ("header", 2, ["12.50", "7.25"])
    with pytest.raises(DqError, match="does not decide"):
        decide(question, "amout")
    decide(question, "amount")
    assert not undecided() and build()["amount"] == ["12.50", "7.25"]
    decide(question, "(undecided)")
    assert len(undecided()) == 1


def test_a_refused_value_is_decided_by_its_line_and_lapses_with_its_file(build):
    text = "Payee,Date\nAcme,25/03/2024\nBirch,at Easter\nCobalt,at Easter\n"
    assert build(a=text)["date"] == ["2024-03-25", "", ""]
    (question,) = undecided()
    with pytest.raises(DqError):
        decide(question, "soon")
    decide(question, "2024-03-31")
    assert build()["date"] == ["2024-03-25", "2024-03-31", "2024-03-31"]
    assert "Easter" not in data("hand/payment/values.csv").read_text()
    assert build(a=text.replace("Easter", "Whitsun"))["date"] == ["2024-03-25", "", ""]
    assert len(undecided()) == 1


def test_an_open_day_order_blanks_the_column_until_it_is_stated(build):
    assert build(a="Payee,Date\nAcme,01/02/2024\nBirch,03/04/2024\n")["date"] == ["", ""]
    (question,) = undecided()
    assert question.choices[:2] == ["DMY", "MDY"]
    decide(question, "MDY")
    assert build()["date"] == ["2024-01-02", "2024-03-04"]


def test_files_in_another_currency_are_not_summed_unasked(build):
    pounds = "Payee,Amount\nAcme,£5.00\n"
    rows = build(a=pounds, b=pounds, c="Payee,Amount\nDune,€9.00\n")
    assert rows["amount"] == ["5.00", "5.00", ""]
    decide(*undecided(), "mixed_currencies")
    assert build()["amount"] == ["5.00", "5.00", "9.00"]


def test_every_row_is_accounted_for(build):
    build(
        a="Spending\n\nPayee,Amount\nAcme,5.00\nBirch,6.00\nTotal,11.00\n",
        b="<!doctype html><html><title>Not found</title></html>",
        c="Payee,Date,Amount\nNIL,NIL,NIL\n",
    )
    counts = build.files[["rows_in", "rows_out", "rows_set_aside"]].to_numpy().tolist()
    assert counts == [[5, 2, 3], [0, 0, 0], [1, 0, 1]]
    (question,) = undecided()
    assert question.about == {"file": "raw/b.csv"} and "HTML" in question.detail
    decide(question, "(drop)")
    build()
    assert not undecided()


def test_rows_that_a_script_loses_stop_it(build):
    build(a="Payee,Amount\nAcme,5.00\nBirch,6.00\n")
    intake = Intake(data("raw/*"), data("hand/payment"))
    rows = intake.stack(["supplier", "date", "amount"])
    with pytest.raises(DqError, match="2 rows, of which 1 came out"):
        intake.account(rows[:1])
    kept = intake.leave_out(rows, rows["supplier"] == "Birch", "refund")
    assert intake.account(kept)["rows_set_aside"].tolist() == [1]


@pytest.mark.parametrize(
    ("table", "text", "message"),
    [
        ("headers", HEADERS + "Payee,date\n", "line 5.*two ways"),
        ("headers", "header,column\nPayee,suplier\n", "no column"),
        ("formats", "file,format,column\n,DYM,date\n", "is no format"),
        ("formats", "file,format,column\n,comma,date\n", "no format for parse_dates"),
        ("files", "file,decision\nraw/a.csv,maybe\n", "no decision"),
    ],
)
def test_a_faulty_decision_names_its_line(build, table, text, message):
    with pytest.raises(DqError, match=message) as raised:
        build({table: text}, a="Payee,Date\nAcme,25/03/2024\n")
    assert raised.value.line and raised.value.file.endswith(f"{table}.csv")


def test_an_answer_outweighs_the_open_row_that_a_merge_left_beside_it(build):
    merged = HEADERS + "Sum,(undecided)\nheader,column,file,suggestion,why\nSum,amount\n"
    assert build({"headers": merged}, a="Payee,Sum\nAcme,5.00\n")["amount"] == ["5.00"]
    assert not undecided()
