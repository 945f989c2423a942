import pandas as pd
import pytest
from dqmill.check import Schema, Suite, check, check_each
from dqmill.rules import buffer, scan, sources
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a,b\n1,2\n", {}),
        ("a,,c\n1,2,3\n", {"blank-header": [1]}),
        ("a,b,a\n1,2,3\n", {"duplicate-header": [1]}),
        ("a,b\n1,2\n\n,\n3,4\n", {"blank-row": [3, 4]}),
        ('a,b\n1,"x\ny"\n2,z\n1,"x\ny"\n', {"duplicate-row": [5]}),
        ("a,b\n1,2\n3\n4,5,6\n7,8\n", {"missing-value": [3], "extra-value": [4]}),
        ("a,b\n1,2\n3,\n3\n1,2,9\n", {"missing-value": [4], "extra-value": [5]}),
        ("item,qty\nbolt,40,\nnut,75,\n", {}),
        ("Spending,,\nid,to,sum\n1,a,5\n2,b,6\n", {"blank-header": [1]}),
        ('id,name\n1,"Bo" Testwood\n', {"source-error": [2]}),
    ],
)
def test_structure_faults_are_found_on_their_true_lines(file, failures, text, wanted):
    found = failures(check(file("t.csv", text)))
    assert found == {(code, None): lines for code, lines in wanted.items()}


def test_an_unclosed_quote_fails_at_its_line_and_spares_other_files(file):
    report = check(
        file("a.csv", 'id,item\n1,"bolt\n2,nut\n3,pin\n'), file("b.csv", "id,item\n1,x\n")
    )
    (result,) = report["a.csv"].results
    assert (result.rule, result.rows, report.exit_code) == ("source-error", [{"line": 2}], 1)
    assert report["b.csv"].success


def test_a_file_that_is_no_table_could_not_be_checked(file):
    report = check(file("page.csv", "<!DOCTYPE html><html><body>Gone</body></html>"), "absent.csv")
    assert [result.rule for result in report.results] == ["format-error", "io-error"]
    assert report.exit_code == 2


def test_a_space_after_every_separator_hides_nothing(file):
    rules = Suite("s").expect_column_values_to_not_be_in_set("b", ["x"])
    assert check(file("t.csv", "a, b\n1, x\n2, y\n"), suite=rules).results[0].failed == 1


def test_counts_are_exact_where_rows_are_a_sample(file):
    table = check(file("t.csv", "a,b,c\n" + "1,2,3\n" * 1500 + "4\n")).tables[0]
    assert table.counts() == {"duplicate-row": 1499, "missing-value": 2}
    assert max(len(result.rows) for result in table.results) == 20


KEYED = Schema({"fields": [{"name": "id", "type": "integer"}, {"name": "x"}], "primaryKey": "id"})
ROWS = st.lists(
    st.tuples(st.sampled_from(["1", "01", "2", "z", ""]), st.sampled_from("ab")), max_size=6
)


@settings(max_examples=12)
@given(st.lists(ROWS, min_size=2, max_size=4))
def test_tables_that_share_a_scan_get_the_results_that_they_get_alone(tables):
    frames = [pd.DataFrame(rows, columns=["id", "x"]) for rows in tables]
    together = check_each((frame, KEYED) for frame in frames)
    assert together.results == [r for frame in frames for r in check(frame, schema=KEYED).results]


def test_a_table_too_large_for_memory_gives_the_same_results(file, monkeypatch):
    rows = (
        f"{n % 89_990},{'é' * 20}{n % 7}\n" if n % 40_000 else f"x{n}\n" for n in range(1, 90_000)
    )
    path = file("t.csv", "id,x\n" + "".join(rows))
    suite = Suite("s").expect_column_unique_value_count_to_be_between("x", 8)
    whole = check(path, schema=KEYED, suite=suite)
    monkeypatch.setattr(buffer, "MEMORY_BYTES", 0)
    monkeypatch.setattr(scan, "CHUNK_BYTES", 1)
    monkeypatch.setattr(sources, "LARGE_BYTES", 0)
    assert check(path, schema=KEYED, suite=suite).results == whole.results
    assert whole.tables[0].counts()["unique-constraint"] == 9
