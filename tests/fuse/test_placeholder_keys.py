"""A key such as N/A says that the id is not known, so rows that share it are not one thing."""

import pandas as pd
import pyarrow as pa
import pytest
from dqmill import DqError, read, write
from dqmill.clean import mark_missing
from dqmill.fuse import join, merge_clusters

PLACEHOLDERS = ["N/A", "NA", " unknown ", "-", "#N/A", "#REF!", "REDACTED", "Name withheld"]


@pytest.fixture(params=["frame", "file", "batches"])
def table(request):
    names = (f"{number}.csv" for number in range(9))

    def made(**columns):
        write(pd.DataFrame(columns), name := next(names))
        if request.param == "file":
            return name
        return read(name, batches=2) if request.param == "batches" else read(name)

    return made


def cells(result, name):
    write(result, "result.csv")
    return read("result.csv")[name].fillna("").tolist()


@pytest.mark.parametrize("key", PLACEHOLDERS)
def test_no_rows_are_paired_or_merged_on_a_placeholder(key):
    complaints = pd.DataFrame({"badge": ["101", key, key], "complaint": ["a", "b", "c"]})
    roster = pd.DataFrame({"badge": ["101", key], "officer": ["Al Test", "Bo Quill"]})
    with pytest.raises(DqError, match=r"(?s)2 rows .*placeholder.*mark_missing"):
        join(complaints, roster, "badge")
    with pytest.raises(DqError, match=r"(?s)2 rows .*placeholder.*real_keys"):
        merge_clusters(complaints, "badge")


@pytest.mark.parametrize("cardinality", ["one_to_one", "many_to_one", "one_to_many"])
def test_every_kind_of_join_is_refused(table, cardinality):
    left = table(id=["a", "b", "Unknown"], paid=["1", "2", "3"])
    right = table(id=["Unknown", "a", "b"], who=["Al", "Bo", "Cy"])
    with pytest.raises(DqError, match=r'(?s)1 row .*placeholder.*"Unknown"'):
        join(left, right, "id", cardinality)


@pytest.mark.parametrize(
    ("header", "keys"),
    [
        ("who", ["Ann Test", "Robert Quill", "Unknown"]),
        ("surname", ["Testwood", "Quill", "Unknown"]),
        ("supplier", ["Acme Ltd", "Quill PLC", "Not known"]),
        ("supplier", ["Acme", "Quill", "REDACTED PERSONAL DATA"]),
        ("login", ["a@example.org", "b@example.org", "none"]),
    ],
)
def test_names_are_no_categories(header, keys):
    left, right = pd.DataFrame({header: keys}), pd.DataFrame({header: keys, "town": "Leeds"})
    with pytest.raises(DqError, match="placeholder"):
        join(left, right, header)


@pytest.mark.parametrize(
    ("header", "keys", "labels"),
    [
        ("race", ["White", "Black", "Unknown"], ["W", "B", "U"]),
        ("force_code", ["Taser", "Baton", "None"], ["2", "1", "0"]),
        ("age", ["18-24", "65+", "Not stated"], ["young", "old", "other"]),
        ("unit_id", ["1", "2", "N/A"], ["Patrol", "Traffic", "Unknown unit"]),
    ],
)
def test_a_look_up_may_have_a_row_for_the_unknown(table, header, keys, labels, capsys):
    rows, lookup = table(**{header: keys * 2}), table(**{header: keys, "label": labels})
    assert cells(join(rows, lookup, header), "label") == labels * 2
    assert f'2 rows on the left had a placeholder for a key (paired): "{keys[-1]}"' in (
        capsys.readouterr().err
    )


@pytest.mark.parametrize("keys", [["ZA", "NA", "BW"], ["Kim", "Na", "Lee"], ["+", "-", "="]])
def test_a_key_that_looks_like_the_others_is_real(table, keys, capsys):
    rows, lookup = table(id=keys * 2), table(id=keys, label=["a", "b", "c"])
    assert cells(join(rows, lookup, "id"), "label") == ["a", "b", "c"] * 2
    assert cells(merge_clusters(rows, "id").records, "id") == sorted(keys)
    assert "placeholder" not in capsys.readouterr().err


def test_only_a_whole_key_that_would_pair_is_refused(table):
    left = table(force=["Kent", "Kent"], badge=["1", "N/A"])
    apart = table(force=["Kent", "Avon"], badge=["1", "N/A"], who=["Al", "Bo"])
    assert cells(join(left, apart, ["force", "badge"], unmatched="keep"), "who") == ["Al", ""]
    with pytest.raises(DqError, match=r"(?s)placeholder.*Kent \| N/A"):
        join(left, table(force=["Kent"], badge=["N/A"], who=["Bo"]), ["force", "badge"])


def test_only_a_placeholder_that_repeats_merges_anything(table):
    ids = ["N/A", "1", "1", "-", "2"]
    assert len(merge_clusters(table(id=ids), "id").records) == 4
    with pytest.raises(DqError, match=r'2 rows [^"]*"N/A" \(2 rows\)\n[^"]*real_keys'):
        merge_clusters(table(id=[*ids, "N/A"]), "id")


def test_the_advice_works(table):
    rows, roster = table(id=["1", "None", "None"]), table(id=["1", "None"], who=["Al", "Bo"])
    assert cells(join(rows, roster, "id", real_keys="None"), "who") == ["Al", "Bo", "Bo"]
    assert len(merge_clusters(rows, "id", real_keys=["None"]).records) == 2
    blanked = mark_missing(read(rows) if isinstance(rows, str) else rows, "None", "id")
    assert cells(join(blanked, roster, "id", unmatched="keep"), "who") == ["Al", "", ""]


@pytest.mark.parametrize("dtype", [object, "category", pd.ArrowDtype(pa.string())])
def test_the_type_of_text_makes_no_difference(dtype):
    rows = pd.DataFrame({"id": ["1", "N/A", "N/A"]}, dtype=dtype)
    with pytest.raises(DqError, match="placeholder"):
        merge_clusters(rows, "id")


@pytest.mark.parametrize("key", ["0", "00000", "000-00-0000", "0.0", "-1", "999", "99999", "-9999"])
def test_a_number_that_stands_apart_from_the_ids_is_a_placeholder(table, key):
    rows = table(badge=["4411", key, key, "5020"])
    roster = table(badge=["4411", "5020", key], who=["Al", "Bo", "Cy"])
    with pytest.raises(DqError, match=r"2 rows .*placeholder"):
        join(rows, roster, "badge")
    with pytest.raises(DqError, match=r"2 rows .*placeholder"):
        merge_clusters(rows, "badge")
    assert cells(join(rows, roster, "badge", real_keys=key), "who") == ["Al", "Cy", "Cy", "Bo"]


@pytest.mark.parametrize("dtype", ["int64", "Int32", "float64", "category", object])
@pytest.mark.parametrize("key", [-1, 0, 99999])
def test_the_type_of_a_number_makes_no_difference(dtype, key):
    rows = pd.DataFrame({"group": [key, key, *range(2000, 2600)]}).astype(dtype)
    with pytest.raises(DqError, match=r"2 rows .*placeholder"):
        merge_clusters(rows, "group")
    assert len(merge_clusters(rows, "group", real_keys=[key]).records) == 601


def test_the_label_of_rows_in_no_group_is_no_cluster():
    labels, _ = pd.factorize(pd.Series(["a", None, "b", "a", None]))
    with pytest.raises(DqError, match=r'2 rows [^"]*"-1"'):
        merge_clusters(pd.DataFrame({"person_id": labels}), "person_id")


@pytest.mark.parametrize(
    ("header", "keys"),
    [
        ("id", ["0", "3", "57"]),
        ("id", ["000", "001", "057"]),
        ("id", ["999", "1004", "57"]),
        ("id", ["-1", "-2", "57"]),
        ("rate", ["0", "20", "999"]),
    ],
)
def test_a_number_in_a_series_or_among_codes_is_real(table, header, keys, capsys):
    rows, lookup = table(**{header: keys * 2}), table(**{header: keys, "label": ["a", "b", "c"]})
    assert cells(join(rows, lookup, header), "label") == ["a", "b", "c"] * 2
    assert len(merge_clusters(rows, header).records) == 3
    assert "placeholder" not in capsys.readouterr().err


def test_either_side_of_a_join_shows_a_series(table):
    roster = table(id=["0", "1", "57"], who=["Al", "Bo", "Cy"])
    assert cells(join(table(id=["0", "57"]), roster, "id"), "who") == ["Al", "Cy"]
