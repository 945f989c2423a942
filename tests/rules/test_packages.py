"""What a Data Package says about its resources: their dialect, parts, size and hash."""

import hashlib

import pytest
from dqmill import DqError
from dqmill.check import check

TYPE = "type-or-format-error"
WHOLE = "id,v\n1,10\n2,20\n3,30\n"


@pytest.fixture
def package(file):
    def write(names=("id", "v"), schema=(), **resource):
        fields = [{"name": name, "type": "integer"} for name in names]
        place = {} if "data" in resource else {"path": "t.csv"}
        described = {"name": "t", **place, "schema": {"fields": fields, **dict(schema)}}
        return file("datapackage.json", {"resources": [described | resource]})

    return write


@pytest.mark.parametrize(
    ("stated", "code"),
    [
        ({"hash": hashlib.md5(WHOLE.encode()).hexdigest().upper()}, "hash-count"),
        ({"hash": f"sha256:{hashlib.sha256(WHOLE.encode()).hexdigest()}"}, "hash-count"),
        ({"bytes": len(WHOLE)}, "byte-count"),
        ({"bytes": str(len(WHOLE)), "hash": ""}, "byte-count"),
        ({"rows": 3}, "row-count"),
        ({"stats": {"rows": 3, "fields": 2}}, "row-count"),
    ],
)
def test_a_cut_file_fails(file, package, failures, stated, code):
    file("t.csv", WHOLE)
    assert check(package(**stated))
    file("t.csv", WHOLE[:13])
    assert failures(check(package(**stated))) == {(code, None): []}


def test_a_resource_that_is_no_table_is_held_to_its_size(file):
    notes = {"path": "notes.pdf", "bytes": 4}
    linked = {"path": "https://example.org/a.pdf", "bytes": 1}
    path = file("datapackage.json", {"resources": [{"path": "t.csv"}, notes, linked]})
    file("t.csv", WHOLE)
    assert check(path).exit_code == 2
    file("notes.pdf", "abc")
    assert check(path).exit_code == 1
    file("notes.pdf", "abcd")
    assert check(path).exit_code == 0


def test_a_repeated_row_fails_only_where_there_is_a_key(file, package):
    file("t.csv", "id,v\n1,5\n1,5\n")
    report = check(package())
    assert report.success and [r.rule for r in report.results if r.status == "warn"] == [
        "duplicate-row"
    ]
    assert not check(package(schema={"primaryKey": "id"}))
    assert not check(package(schema={"uniqueKeys": [["id", "v"]]}))


@pytest.mark.parametrize(
    ("dialect", "text", "names", "line"),
    [
        ({"commentChar": "#"}, '# it\'s "open\nid,v\n1,2\n#,\n2,x\n', ["id", "v"], 5),
        ({"commentChar": "//", "delimiter": ";"}, 'id;v\n// a\n1;"2\n"\n2;"\n//"\n', ["id", "v"], 5),
        ({"commentRows": [2]}, "id,v\nn,eur\n1,x\n", ["id", "v"], 3),
        ({"commentChar": "#", "header": False}, "#\n1,2\n2,x\n", ["id", "v"], 3),
        ({"headerRows": [1, 2]}, "id,v\nn,eur\n1,x\n", ["id n", "v eur"], 3),
        ({"headerRows": [1, 2], "headerJoin": "-"}, "fruit\nid,v\n1,x\n", ["fruit-id", "fruit-v"], 3),
        ({"escapeChar": "|"}, "id,v|,w\n1,2\n2,3|,4\n", ["id", "v,w"], 3),
        ({"csv": {"delimiter": "x"}}, "idxv,w\n1x2\n2x3,4\n", ["id", "v,w"], 3),
        ({"doubleQuote": False, "escapeChar": "\\"}, 'id,"v\\"w"\n1,x\n', ["id", 'v"w'], 2),
    ],
)  # fmt: skip
def test_a_dialect_is_followed_and_lines_stay_the_files(
    file, package, failures, dialect, text, names, line
):
    file("t.csv", text)
    assert failures(check(package(names, dialect=dialect))) == {(TYPE, names[1]): [line]}


def test_ragged_rows_and_open_quotes_show_beside_comments(file, package, failures):
    path = package(dialect={"commentChar": "#"})
    file("t.csv", "#\nid,v\n1\n\n2,3,4\n")
    assert failures(check(path)) == {
        ("missing-value", None): [3],
        ("blank-row", None): [4],
        ("extra-value", None): [5],
    }
    file("t.csv", 'id,v\n1,"2\n')
    assert not check(path)


def test_the_dialect_of_json(file, package, failures):
    file("t.json", '{"rows": [{"v": "x", "id": 1, "more": 2}], "meta": [{"id": 1}, {"id": 2}]}')
    path = package(path="t.json", dialect={"property": "rows", "itemKeys": ["id", "v"]})
    assert failures(check(path)) == {(TYPE, "v"): [1]}


@pytest.mark.parametrize("second", ["2,x\n", "id,v\n2,x\n"])
def test_parts_are_one_table(file, package, failures, second):
    file("a.csv", first := "id,v\n1,2\n")
    path = package(path=["a.csv", "b.csv"], bytes=len(first + second), rows=2)
    assert check(path).exit_code == 2
    file("b.csv", second)
    assert failures(check(path)) == {(TYPE, "v"): [3]}


@pytest.mark.parametrize(
    "data",
    [
        [["id", "v"], [1, 2.0], [2, "x"]],
        [{"v": 2, "id": 1}, {"id": 2, "v": 1.5}],
        "id,v\n1,2\n2,x\n",
    ],
)
def test_rows_may_stand_in_the_package(package, failures, data):
    assert failures(check(package(data=data))) == {(TYPE, "v"): [3]}


@pytest.mark.parametrize(
    ("resource", "named"),
    [
        ({"hash": "crc32:00"}, "crc32"),
        ({"dialect": {"delimiter": "||"}}, "delimiter"),
        ({"dialect": {"delimeter": ";"}}, "delimeter"),
        ({"path": "https://example.org/t.csv"}, "local files"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(package, resource, named):
    with pytest.raises(DqError, match=named):
        check(package(**resource))
