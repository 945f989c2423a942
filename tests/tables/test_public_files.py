import csv
import json
import re
import sys
from pathlib import Path

import pytest
from dqmill.tables import AmbiguousFileError, HtmlPageError, UnreadableFileError, read_table


def test_every_uk_spending_file_has_its_header_or_a_true_refusal(public_data):
    files = [path for path in public_data("uk-spend/raw").glob("*/**/*") if path.is_file()]
    refused = {}
    for path in files:
        try:
            table = read_table(path)
        except UnreadableFileError as error:
            refused[path.name] = type(error)
            continue
        header = "|".join(table.header)
        assert all(table.header), path
        assert re.search("(?i)amount|value", header), path
        assert re.search("(?i)supplier|merchant|row labels", header), path
    assert len(files) == 188
    assert refused == {"2016-04.csv": HtmlPageError, "zip_csv.zip": AmbiguousFileError}


@pytest.mark.slow
def test_hard_published_tables_are_all_right(public_data, shell):
    scorer = Path(__file__).parents[2] / "benchmarks" / "bench_tables.py"
    result = shell(sys.executable, scorer, public_data("hard-tables"))
    assert re.findall(r"(\d+) of (\d+) right", result.stdout) == [("17", "17"), ("8", "8")]


def test_csv_spectrum(public_data, grid, saved):
    folder = public_data("csv/csv-spectrum")
    paths = [path for path in folder.glob("csvs/*") if path.stem != "location_coordinates"]
    assert len(paths) == 11
    for path in paths:
        # A checkout may have changed the line ends that these files are about.
        line_end = b"\r\n" if path.stem.endswith("crlf") else b"\n"
        header, *rows = grid(read_table(saved(re.sub(b"\r?\n", line_end, path.read_bytes()))))
        expected = json.loads((folder / "json" / f"{path.stem}.json").read_bytes())
        assert [dict(zip(header, row, strict=True)) for row in rows] == expected, path


def test_pollock_files_with_one_header_row(public_data, grid):
    folder = public_data("csv/pollock")
    compared, different = 0, set()
    for path in folder.glob("csv/*"):
        parameters = json.loads(
            (folder / "parameters" / f"{path.name}_parameters.json").read_bytes()
        )
        if int(parameters["header_lines"]) != 1:
            continue
        with (folder / "clean" / path.name).open(encoding="utf-8-sig", newline="") as file:
            rows = [[cell.strip() for cell in row] for row in csv.reader(file)]
        columns = [column for column in zip(*filter(any, rows), strict=False) if any(column)]
        compared += 1
        if grid(read_table(path)) != [list(row) for row in zip(*columns, strict=True)]:
            different.add(path.name)
    assert compared == 33
    assert different == {
        # The clean version keeps total rows.
        "20170320-ePC_Data-Travel-Stationery.csv",
        "public-toilet-borough-grid.csv",
        # The clean version alters values.
        "Copy_of_2016-17_Q3_Final_V2.csv",
        "ministers-overseas-travel-jan-mar-2013.csv",
        "O18_air.csv",
        "Wine_Cellar_Consumption_dataset_14-15.csv",
        # R's row names: the clean version leaves every name above the wrong column.
        "ResultsOR30x100-0.50_1.dat__m21.csv",
        "ResultsOR30x100-0.50_3.dat.csv",
        "ResultsOR30x250-0.75_2.dat.csv",
    }
