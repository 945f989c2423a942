"""A match on Spark beside one on one machine: the memory of each process, and equal results.

python benchmarks/bench_spark.py [--records N] [--only link|dedupe|resolve]

Memory is the peak that no file backs, of the driver's Python and of the largest task's.
"""

import argparse
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import people
import police
import psutil
from harness import HERE

CALLS = ("dedupe", "link", "resolve")


def tables_for(call: str, records: int) -> dict[str, pd.DataFrame]:
    if call == "resolve":
        return police.records(records // 15, records)
    if call == "dedupe":
        return {"a": people.with_duplicates(records)}
    everyone = people.people(records * 3 // 4)
    return {"a": everyone[: records // 2], "b": people.mistyped(everyone[records // 4 :])}


def watched(*arguments: str | Path) -> tuple[float, float, float]:
    """Seconds, and the peak MB of the script and of the largest Python process below it."""
    peaks, start = {False: 0.0, True: 0.0}, time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        script = psutil.Popen(
            [sys.executable, HERE / "small_driver.py", *arguments], stderr=log, stdout=log
        )
        while script.poll() is None:
            for process in script, *script.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if "python" in process.name():
                        memory, is_task = process.memory_info(), process is not script
                        peaks[is_task] = max(peaks[is_task], (memory.rss - memory.shared) / 1e6)
            time.sleep(0.03)
        if script.returncode:
            log.seek(0)
            sys.exit(log.read()[-3000:])
    return time.perf_counter() - start, peaks[False], peaks[True]


def measure(call: str, records: int, folder: Path) -> None:
    (folder / call).mkdir()
    for name, table in tables_for(call, records).items():
        numbered = table.drop(columns="person").assign(id=range(len(table)))
        numbered.to_parquet(folder / call / f"{name}.parquet", index=False)
    seconds, driver, task = watched(folder, call)
    there = pd.read_parquet(folder / f"{call}.parquet")
    alone, machine, _ = watched(folder, call, "--one-machine")
    here = pd.read_parquet(folder / f"{call}.here.parquet")
    here, there = (own.sort_values(list(own), ignore_index=True) for own in (here, there))
    if not here.equals(there):
        sys.exit(f"{call} gave another result on Spark.")
    print(
        f"| {call}, {records:,} | {driver:.0f} MB | {task:.0f} MB | {seconds:.0f} s "
        f"| {machine:.0f} MB | {alone:.0f} s |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--only", choices=CALLS)
    options = parser.parse_args()
    print("| Records | Driver | Largest task | On Spark | One machine | |")
    with tempfile.TemporaryDirectory() as folder:
        for call in [options.only] if options.only else CALLS:
            measure(call, options.records, Path(folder))


if __name__ == "__main__":
    main()
