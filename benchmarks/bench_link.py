"""`dq link` and `dq dedupe` with no configuration: accuracy, and speed beside Splink.

python benchmarks/bench_link.py [--accuracy | --speed] [--quick] [SET...]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from dqmill import read, write
from harness import DQ, HERE, PUBLIC_DATA, peer_environment, report, time_command
from people import with_duplicates

F1_TARGETS = {
    "febrl4": 0.999,
    "febrl3": 0.997,
    "dblp_acm": 0.99,
    "congress_fec": 0.96,
    "historical_50k": 0.90,
    "chicago_ece": 0.90,
    "autofj_governmentagency": 0.72,
}
SPEED_TARGETS = {"febrl3": "2x", "febrl4": "2x", "historical_50k": "2x", "generated": "1x, 4 GB"}


def blind(name: str, folder: Path, quick: bool, seed: int) -> tuple[list[Path], pd.DataFrame]:
    """Write a set without its answer, with new ids and shuffled rows. Returns the answer too."""
    random = np.random.default_rng(seed)
    source = PUBLIC_DATA / "linkage" / name
    if name == "generated":
        records = with_duplicates(20_000 if quick else 1_000_000, seed)
        tables = [records.rename(columns={"person": "cluster"}).reset_index(names="id")]
    else:
        tables = [read(path) for path in sorted(source.glob("*.csv")) if path.stem != "truth"]
    paths, new_ids = [], []
    for number, table in enumerate(tables):
        ids = pd.Series(random.permutation(len(table)), table["id"]).astype(str).radd("r")
        table["id"] = ids.array
        paths.append(folder / f"{number}.csv")
        hidden = table.drop(columns="cluster", errors="ignore")
        write(hidden.sample(frac=1, random_state=random), paths[-1])
        new_ids.append(ids)
    if len(tables) == 1:
        return paths, tables[0][["id", "cluster"]]
    truth = read(source / "truth.csv")
    return paths, truth.assign(
        left_id=truth["left_id"].map(new_ids[0]), right_id=truth["right_id"].map(new_ids[1])
    )


def accuracy(output: Path, truth: pd.DataFrame) -> tuple[float, float, float]:
    """Precision, recall and F1 over all true pairs."""
    found = pd.read_csv(output, dtype=str)
    both = found.merge(truth)
    if "cluster" in truth:
        groups = (["cluster", "cluster_id"], ["cluster_id"], ["cluster"])
        sizes = [both.value_counts(columns) for columns in groups]
        right, accepted, true = ((size * (size - 1) // 2).sum() for size in sizes)
    else:
        right, accepted, true = len(both), len(found), len(truth)
    return right / max(accepted, 1), right / true, 2 * right / (accepted + true)


def run(name: str, speed: bool, quick: bool, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths, truth = blind(name, folder, quick, seed)
        output = folder / "found.csv"
        command = [DQ, "link" if len(paths) == 2 else "dedupe", *paths, "--id", "id", "-o", output]
        runs = 3 if speed and not quick and name != "generated" else 1
        ours = time_command(command, cwd=folder, runs=runs)
        precision, recall, f1 = accuracy(output, truth)
        if not speed:
            target = F1_TARGETS[name]
            print(f"| {name} | {precision:.4f} | {recall:.4f} | {f1:.4f} | {target} |", flush=True)
            return
        python = peer_environment("splink", "splink", "pandas", "pyarrow") / "python"
        theirs = time_command([python, HERE / "splink_peer.py", name, output, *paths], cwd=folder)
        peer = f"Splink (F1 {accuracy(output, truth)[2]:.3f})"
        report(f"{command[1]} {name} (F1 {f1:.3f})", ours, peer, theirs, SPEED_TARGETS[name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets", nargs="*", metavar="SET", help=", ".join(F1_TARGETS | SPEED_TARGETS)
    )
    parser.add_argument("--accuracy", action="store_true", help="only accuracy; needs no peer")
    parser.add_argument("--speed", action="store_true", help="only speed")
    parser.add_argument("--quick", action="store_true", help="febrl3 and 20,000 generated people")
    parser.add_argument("--seed", type=int, default=0, help="for the ids and the shuffle")
    options = parser.parse_args()
    wanted = options.sets or (["febrl3", "generated"] if options.quick else None)
    for speed, targets, skipped in (
        (False, F1_TARGETS, options.speed),
        (True, SPEED_TARGETS, options.accuracy),
    ):
        if not (skipped or speed):
            print("| Set | Precision | Recall | F1 | Target |")
        for name in targets:
            if not skipped and name in (wanted or targets):
                run(name, speed, options.quick, options.seed)


if __name__ == "__main__":
    main()
