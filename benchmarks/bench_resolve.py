"""`dq resolve` with no configuration: rows on the wrong person, people split, time and memory.

python benchmarks/bench_resolve.py [--quick] [--seed N] [SET...]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import police
from dqmill import read, write
from harness import DQ, PUBLIC_DATA, time_command

TARGETS = {"baseball": "0.2%, 2%", "city": "0.1%, 1%", "nation": "60 s, 4 GB"}
# People and rows of the invented police records.
SIZES = {"city": (32_000, 500_000), "nation": (500_000, 5_000_000)}


def labelled(name: str, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Each table, with its rows' true people in the column `person`."""
    if name in SIZES:
        return police.records(*SIZES[name], seed)
    tables = {
        path.stem: read(path) for path in sorted((PUBLIC_DATA / "resolve" / name).glob("*.csv"))
    }
    truth = tables.pop("truth")[["id", "person"]]
    return {source: table.merge(truth, on="id") for source, table in tables.items()}


def run(name: str, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, tables = Path(scratch), labelled(name, seed)
        paths = [folder / f"{source}.csv" for source in tables]
        for path, table in zip(paths, tables.values(), strict=True):
            write(table.drop(columns="person"), path)
        truth = pd.concat([table[["id", "person"]] for table in tables.values()])
        del tables
        timing = time_command([DQ, "resolve", *paths, "--id", "id", "-o", "found.csv"], cwd=folder)
        found = read(folder / "found.csv").merge(truth, on="id")
    wrong, split = police.mistakes(found["entity_id"], found["person"])
    cells = [name, f"{len(found):,}", f"{wrong:.3%}", f"{split:.2%}", timing, TARGETS[name]]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(TARGETS))
    parser.add_argument("--quick", action="store_true", help="only the city")
    parser.add_argument("--seed", type=int, default=0, help="for the invented records")
    options = parser.parse_args()
    print("| Set | Rows | On the wrong person | People split | Time | Target |")
    for name in options.sets or (["city"] if options.quick else TARGETS):
        run(name, options.seed)


if __name__ == "__main__":
    main()
