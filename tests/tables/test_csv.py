import pytest
from dqmill import DqError, read
from dqmill.tables import (
    AmbiguousFileError,
    BinaryFileError,
    EmptyFileError,
    EncodingError,
    HtmlPageError,
    UnclosedQuoteError,
    UnreadableFileError,
    read_table,
)

PARTS = [["item", "qty"], ["bolt", "40"], ["nut", "75"]]


@pytest.mark.parametrize(
    "content",
    [
        "item,qty\nbolt,40\nnut,75",
        "item;qty\r\nbolt;40\r\nnut;75\r\n",
        "item\tqty\rbolt\t40\rnut\t75\r",
        "item|qty\nbolt|40\r\nnut|75\r",
        "item,qty\r\r\nbolt,40\r\r\nnut,75\r\r\n",
        "item^qty\nbolt^40\nnut^75\n",
        "\ufeff\ufeffitem~qty\nbolt~40\nnut~75\n",
        '"item","qty"\n"bolt","40"\n"nut","75"\n',
        "'item','qty'\n'bolt',40\n'nut',75\n",
        '"item", "qty"\n"bolt" , "40"\n"nut", "75"\n',
        " item , qty\xa0\n bolt,40 \nnut ,\t75\n",
        "item,qty\nbolt,40,\nnut,75,\n",
        "item,qty,\nbolt,40,\nnut,75,\n",
        ",item,,qty\n,bolt,,40\n,nut,,75\n",
        "sep=;\nitem;qty\nbolt;40\nnut;75\n",
        "\ufeffitem,qty\nbolt,40\n\n  \n,\nnut,75\n\n\x1a",
        "item,qty\nbolt,40\n\ufeffitem,qty\nnut,75\n",
        "item\tqty\nbolt\t40\nnut\t75\n".encode("utf-16"),
        b"\xfe\xff" + "item,qty\nbolt,40\nnut,75\n".encode("utf-16-be"),
    ],
)
def test_every_way_of_saving_gives_the_same_table(saved, grid, content):
    assert grid(read_table(saved(content))) == PARTS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "site;tags\nA;['oak', 'elm', 'ash']\nB;['fir']\n",
            "site|tags/A|['oak', 'elm', 'ash']/B|['fir']",
        ),
        ("a;b\nx;1,5\ny;2,5\n", "a|b/x|1,5/y|2,5"),
        ("Spend, March\na;b\nx;1,5\ny;2,5\n", "a|b/x|1,5/y|2,5"),
        ("last, first;n\nMock, Al;1\n", "last, first|n/Mock, Al|1"),
        ("id,tags\n1,a;b;c;d\n2,e;f;g;h\n", "id|tags/1|a;b;c;d/2|e;f;g;h"),
        ("name\nMock, Al\nTestwood, Bo\n", "name/Mock, Al/Testwood, Bo"),
        ("tags\na;b\nc;d\n", "tags/a;b/c;d"),
        (b"id,n\n1,\xa32\n3,\xa345\n", "id|n/1|£2/3|£45"),
        (b"id,n\n1,O\x92Neil\n", "id|n/1|O’Neil"),
        ("id,title\nò,\x80\ufbd1ò\n", "id|title/ò|\x80\ufbd1ò"),
        ("id,unit\n1,°C\n2,°C\n", "id|unit/1|°C/2|°C"),
        ('id,name\n1,"Bo" Testwood\n2,"Al, Jr"\n', 'id|name/1|"Bo" Testwood/2|Al, Jr'),
        ('id,name\n1,"Bo "B" Testwood, Jr"\n', 'id|name/1|Bo "B" Testwood, Jr'),
        ('id,item\n1,"6\\", bent"\n2,"nut"\n', 'id|item/1|6", bent/2|nut'),
        ('id,folder,n\n1,"C:\\",2\n2,"D:\\",3\n', "id|folder|n/1|C:\\|2/2|D:\\|3"),
        ('id,item\n1,5" pipe\n2,"6\\" pipe, bent"\n', 'id|item/1|5" pipe/2|6" pipe, bent'),
        (
            "id,zip\n0042,02134\n42,\n1234567890123456,1\n",
            "id|zip/0042|02134/42|/1234567890123456|1",
        ),
        ("a,b,c\nNA,None,null\n", "a|b|c/NA|None|null"),
        ("a,b,c\nx,y\nx,y,z\n", "a|b|c/x|y|/x|y|z"),
        ("a,b\n", "a|b"),
        ('"","m"\n"r1",5\n"r2",7\n', "|m/r1|5/r2|7"),
        ('"n";"m"\n"r1";5;6\n"r2";7;8\n', "|n|m/r1|5|6/r2|7|8"),
        ("[id],[name]\n1,x\n", "[id]|[name]/1|x"),
    ],
)
def test_cells_stay_as_written(saved, grid, content, expected):
    assert "/".join(map("|".join, grid(read_table(saved(content))))) == expected


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("rows", [20_000, 300_000])
def test_an_accent_after_many_plain_rows(saved, encoding, rows):
    text = "id,name\n" + "7,Testwood\n" * rows + "8,Café\n"
    table = read_table(saved(text.encode(encoding)))
    assert (len(table.lines), table.row(rows), table.encoding) == (
        rows + 1,
        ("8", "Café"),
        encoding,
    )


def test_the_config_names_a_code_page_without_spoiling_utf8(saved):
    saved('{"encoding": "cp1250"}', "dq_config.json")
    for encoding in ("cp1250", "utf-8"):
        assert read(saved("id,city\n1,Łódź\n2,Warszawa\n".encode(encoding)))["city"][0] == "Łódź"


def test_a_long_cell_is_intact(saved):
    cell = "x" * 200_000
    assert read_table(saved(f'id,text\n1,{cell}\n2,"a" b\n')).row(0) == ("1", cell)
    assert read_table(saved(f'id,text\n1,"{cell * 12}"\n')).row(0) == ("1", cell * 12)


@pytest.mark.parametrize(
    ("content", "error", "line", "words"),
    [
        ('id,item\n1,"bolt\n2,nut\n3,pin\n', UnclosedQuoteError, 2, "never closed"),
        ('id,item\n1,"bolt\n2,"nut"\n3,pin\n', UnclosedQuoteError, 2, "never closed"),
        ('id,item\n"a\nb","bol', UnclosedQuoteError, 3, "cut off"),
        ('id,item,n\n1,"bolt,"x"\n', UnclosedQuoteError, 2, "swallows"),
        ("id,name\n1,Al\n2,Mock, Bo\n3,Cy\n", AmbiguousFileError, 3, "long_rows="),
        ("id,name\n1,Al\n2,Mock, Bo\n", AmbiguousFileError, 3, "long_rows="),
        ("a,b;c\nd,e;f\n", AmbiguousFileError, None, "separator="),
        ("paid,due\n1,2\ndue,paid\n3,4\n", AmbiguousFileError, 3, "holds 2 tables"),
        ("", EmptyFileError, None, "empty"),
        ("\ufeff \n,,\n", EmptyFileError, None, "empty"),
        ("\n<!DOCTYPE html>\n<title>Not found</title>", HtmlPageError, None, "Not found"),
        ("<?xml version='1.0'?><rows/>", UnreadableFileError, None, "XML"),
        (b"%PDF-1.7\n", BinaryFileError, None, "PDF"),
        (bytes(range(256)) * 9, BinaryFileError, None, "binary"),
        (bytes(5000), BinaryFileError, None, "binary"),
        ("a,b\n1,2\n".encode("utf-16-le"), BinaryFileError, None, "utf-16-le"),
    ],
)
def test_a_refusal_names_the_file_line_and_cause(saved, content, error, line, words):
    path = saved(content)
    with pytest.raises(error, match=words) as raised:
        read_table(path)
    assert (raised.value.file, raised.value.line) == (str(path), line)


def test_a_late_change_of_encoding_is_located(saved):
    content = b"id,name\n" + "1,Zoë\n".encode() * 200_000 + b"2,Caf\xe9\n"
    with pytest.raises(EncodingError) as raised:
        read_table(saved(content))
    assert raised.value.line == 200_002


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("item^qty\nbolt^40\nnut^75\n", {"separator": "^"}),
        ("item qty\nbolt 40\nnut 75\n", {"separator": "space"}),
        ("item,qty\n~bolt~,40\nnut,75\n", {"quote": "~"}),
        ("a,b\nc,d\nitem,qty\nbolt,40\nnut,75\n", {"header": 3}),
        ("bolt,40\nnut,75\n", {"names": ["item", "qty"]}),
        ("a,b\nbolt,40\nnut,75\n", {"names": ["item", "qty"], "header": 1}),
        ("item,qty\nbolt,40\nnut,75\n".encode("utf-16-le"), {"encoding": "utf-16-le"}),
        ("item,qty\nbolt,40\npin,1,000\nnut,75\n", {"long_rows": "set_aside"}),
    ],
)
def test_an_argument_overrules_each_guess(saved, grid, content, options):
    assert grid(read_table(saved(content), **options)) == PARTS


def test_quotes_can_be_plain_text_and_long_rows_can_be_kept(saved):
    frame = read(saved('a,b\n"x,y\nz,1,2\n'), quote="none", long_rows="keep")
    assert frame.fillna("").to_dict("list") == {
        "a": ['"x', "z"],
        "b": ["y", "1"],
        "column_3": ["", "2"],
    }


@pytest.mark.parametrize(
    "options",
    [
        {"separator": "::"},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"header": 0},
        {"quote": ","},
        {"names": 5},
        {"last_line": 0},
        {"header": 9},
        {"names": "ab"},
        {"names": ["a", "b", "c"]},
        {"long_rows": "cut"},
    ],
)
def test_a_wrong_argument_is_refused(saved, options):
    with pytest.raises(DqError):
        read(saved("a,b\n1,2\n"), **options)


def test_a_header_that_runs_on_to_excels_last_column(saved):
    table = read_table(saved("item,qty" + "," * 16_382 + "\r\n" + "bolt,40\r\n" * 7000))
    assert (table.header, len(table.lines)) == (["item", "qty"], 7000)
