"""How soon, and in how much memory, input past a limit is refused."""

import gzip
import tempfile
from pathlib import Path

from harness import DQ, time_command

READING = [
    "read BAD",
    "profile BAD",
    "suggest BAD name",
    "dedupe BAD --id id",
    "link good.csv BAD --id id",
    "check BAD",
    "suggest-checks BAD",
    "history BAD --date-column day",
    "diff good.csv BAD --key id",
    "review BAD",
]
RULES = ["check good.csv --schema BAD", "check good.csv --suite BAD", "run BAD", "read BAD"]
DEPTH = 200_000


def inputs() -> dict[str, tuple[str, bytes, list[str]]]:
    line = gzip.compress(b"x" * 2**24) * 1280
    wide = ",".join(f"c{n}" for n in range(2_000_000)) + "\n" + "1," * 1_999_999 + "1\n"
    nested = '{"fields": ' * DEPTH + "[]" + "}" * DEPTH
    return {
        "A gzip file that unpacks to one line of 20 GB": ("bad.csv.gz", line, READING),
        "Two million columns": ("bad.csv", wide.encode(), READING),
        "A schema nested 200,000 deep": ("bad.json", nested.encode(), RULES),
        "datavalid.yml nested 200,000 deep": ("datavalid.yml", nested.encode(), ["check --dir ."]),
    }


if __name__ == "__main__":
    for case, (name, content, commands) in inputs().items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / name).write_bytes(content)
            (folder / "good.csv").write_text("id,name,day\n1,Ada,2020-01-01\n")
            timings = {
                command.split()[0]: time_command(
                    [DQ, *command.replace("BAD", name).split()],
                    cwd=folder,
                    # To `dq check`, a file that cannot be read may be a result.
                    exit_codes=(1, 2) if command == "check BAD" else (2,),
                    must_say=name,
                )
                for command in commands
            }
        slowest = max(timings, key=lambda command: timings[command].seconds)
        peak = max(timing.peak_mb for timing in timings.values())
        seconds = timings[slowest].seconds
        print(f"| {case} | {seconds:.2f} s, `dq {slowest}` | {peak:.0f} MB |", flush=True)
