"""How many small tables in the code pages of 17 locales are read rightly, with no options.

    python benchmarks/bench_encodings.py [--quick]

Faker makes up each table's 5 to 24 names and towns, under an English header.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from dqmill import DqError
from dqmill.tables import csv_line, read_table
from harness import peer_environment

LOCALES = {
    "cp1250": ["cs_CZ", "pl_PL", "hu_HU"],
    "cp1251": ["ru_RU", "uk_UA"],
    "cp1252": ["de_DE", "fr_FR", "es_ES"],
    "cp1253": ["el_GR"],
    "cp1254": ["tr_TR"],
    "cp1255": ["he_IL"],
    "cp1256": ["ar_AA"],
    "cp1257": ["lt_LT"],
    "cp932": ["ja_JP"],
    "gbk": ["zh_CN"],
    "cp949": ["ko_KR"],
    "big5": ["zh_TW"],
}
MAKE_UP = """
import faker, json, sys
fake = faker.Faker(sys.argv[1])
fake.seed_instance(7)
print(json.dumps([[[fake.name(), fake.city()] for _ in range(n)] for n in range(5, 25)]))
"""


def reads_back(rows: list[list[str]], encoding: str, path: Path) -> bool:
    lines = [["id", "name", "town"], *([str(n), *row] for n, row in enumerate(rows))]
    path.write_bytes("".join(f"{csv_line(line)}\n" for line in lines).encode(encoding, "ignore"))
    try:
        return read_table(path).cells == read_table(path, encoding=encoding).cells
    except DqError:
        return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one code page, to see that it runs")
    python, results = peer_environment("faker", "faker") / "python", []
    with tempfile.TemporaryDirectory() as scratch:
        for encoding in list(LOCALES)[-1 if parser.parse_args().quick else 0 :]:
            for locale in LOCALES[encoding]:
                tables = json.loads(subprocess.check_output([python, "-c", MAKE_UP, locale]))
                right = [reads_back(rows, encoding, Path(scratch, "t.csv")) for rows in tables]
                print(f"| {locale} | {encoding} | {sum(right)} of {len(right)} |", flush=True)
                results += right
    print(f"| All | Target: 98% | {sum(results)} of {len(results)} |")
