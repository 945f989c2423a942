"""How many hard published tables `dq read` gets right, against `hard-tables/truth.json`.

A file is right if it has the true numbers of rows and columns and every cell that the truth lists.
It is silently wrong if it is read and is not right. `bench_pdf.py` measures the PDFs.
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from dqmill.tables import Table, UnreadableFileError, read_table
from harness import PUBLIC_DATA

# Every third file of the list had no part in making the reader's rules.
HELD_OUT_EVERY = 3


def misses(table: Table, truth: dict[str, Any]) -> list[str]:
    found = []
    rows, columns = len(table.lines), len(table.header)
    least, most = truth["rows"] if isinstance(truth["rows"], list) else [truth["rows"]] * 2
    if least is not None and not least <= rows <= most:
        found.append(f"{rows} rows, not {truth['rows']}")
    if truth["columns"] not in (None, columns):
        found.append(f"{columns} columns, not {truth['columns']}")
    names = [" ".join(name.split()) for name in table.header]
    for cell in truth["cells"]:
        row = table.row(cell["row"] - 1) if cell["row"] <= rows else [None] * columns
        words = cell["column_has"]
        values = [v for name, v in zip(names, row, strict=True) if all(w in name for w in words)]
        if cell["value"] not in values:
            found.append(f"row {cell['row']} has no {cell['value']} under {words}")
    return found


def verdict(path: Path, case: dict[str, Any]) -> tuple[str, str]:
    try:
        table = read_table(path, **case["options"])
    except UnreadableFileError as error:
        return "refused", error.problem
    missed = misses(table, case["truth"])
    return "silently wrong" if missed else "right", "; ".join(missed)


def run(folder: Path, parts: list[str]) -> None:
    cases = json.loads((folder / "truth.json").read_bytes())
    for part in parts:
        counts = Counter[str]()
        for number, case in enumerate(cases, 1):
            is_in_part = (number % HELD_OUT_EVERY == 0) == (part == "held out")
            if is_in_part and case["command"] == "dq read":
                result, why = verdict(folder / case["file"], case)
                counts[result] += 1
                if why:
                    print(f"{case['file']}: {result}: {why}", file=sys.stderr)
        others = f"{counts['silently wrong']} silently wrong, {counts['refused']} refused"
        print(
            f"| Hard tables, {part} | {counts['right']} of {counts.total()} right | {others} | "
            "| 85% right, at most 5% silently wrong |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=PUBLIC_DATA / "hard-tables")
    parser.add_argument("--quick", action="store_true", help="leave out the held-out files")
    arguments = parser.parse_args()
    if (arguments.folder / "truth.json").exists():
        run(arguments.folder, ["seen"] if arguments.quick else ["seen", "held out"])
    else:
        print(f"Skipped: {arguments.folder} is absent. Set DQ_PUBLIC_DATA.", file=sys.stderr)
