"""`dq link` and `dq dedupe` with no configuration: accuracy, and speed beside Splink.

python benchmarks/bench_link.py [--accuracy | --speed] [--variants] [--verdicts] [--quick] [SET...]
python benchmarks/bench_link.py --memory [--quick]
"""

import argparse
import io
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
import pandas as pd
from dqmill import read, write
from dqmill.core import DqError
from dqmill.match import dedupe, link
from dqmill.match.graph import components
from harness import DQ, HERE, PUBLIC_DATA, peer_environment, report, time_command
from people import with_duplicates

# F1 with no configuration. `autofj` stands for the mean of the sets in its folder.
F1_TARGETS = {
    "febrl4": 0.999,
    "febrl3": 0.997,
    "dblp_acm": 0.99,
    "congress_fec": 0.96,
    "historical_50k": 0.90,
    "chicago_ece": 0.90,
    "autofj_governmentagency": 0.72,
    "baseball_born": 0.995,
    "baseball_careers": 0.96,
    "bundestag_terms": 0.97,
    "mps_bulgaria": 0.98,
    "mps_korea": 0.98,
    "mps_spain": None,
    "cora": 0.83,
    "affiliations": 0.68,
    "ofac_orgs": 0.48,
    "abt_buy": 0.88,
    "autofj": 0.78,
}
VERDICTS, ROUNDS = 50, 5
TAUGHT_TARGETS = {
    "bundestag_terms": 0.99,
    "cora": 0.88,
    "affiliations": 0.75,
    "ofac_orgs": 0.55,
    "abt_buy": 0.94,
}
MEMORY_TARGET = 8
SPEED_TARGETS = {"febrl3": "2x", "febrl4": "2x", "historical_50k": "2x", "generated": "2x, 4 GB"}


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


def accuracy(found: Path | pd.DataFrame, truth: pd.DataFrame) -> tuple[float, float, float]:
    """Precision, recall and F1 over all true pairs."""
    found = pd.read_csv(found, dtype=str) if isinstance(found, Path) else found
    both = found.merge(truth)
    if "cluster" in truth:
        groups = (["cluster", "cluster_id"], ["cluster_id"], ["cluster"])
        sizes = [both.value_counts(columns) for columns in groups]
        right, accepted, true = ((size * (size - 1) // 2).sum() for size in sizes)
    else:
        right, accepted, true = len(both), len(found), len(truth)
    return right / accepted if accepted else np.nan, right / true, 2 * right / (accepted + true)


def are_true(pairs: pd.DataFrame, truth: pd.DataFrame) -> np.ndarray:
    if "cluster" in truth:
        cluster = truth.set_index("id")["cluster"]
        return (pairs["left_id"].map(cluster) == pairs["right_id"].map(cluster)).to_numpy(bool)
    ends = ["left_id", "right_id"]
    return pd.MultiIndex.from_frame(pairs[ends]).isin(pd.MultiIndex.from_frame(truth[ends]))


def matched(tables: list[pd.DataFrame], verdicts: Path | bool = False):
    with redirect_stderr(io.StringIO()):
        return (link if len(tables) == 2 else dedupe)(*tables, id="id", verdicts=verdicts)


def result(matches) -> pd.DataFrame:
    """What the command would write."""
    if matches.labels is None:
        return matches.pairs
    return matches.clusters.rename_axis("id").reset_index()


def with_fewer_partners(
    tables: list[pd.DataFrame], truth: pd.DataFrame, share: float, seed: int
) -> tuple[list[pd.DataFrame], pd.DataFrame]:
    """Keep this share of the true pairs. Each of the others loses its left or its right record."""
    random = np.random.default_rng(seed)
    a, b = (pd.factorize(truth[end])[0] for end in ("left_id", "right_id"))
    group = components(2 * len(truth), a, b + len(truth))[a]
    kept, loses_left = (random.random(len(truth))[group] < chance for chance in (share, 0.5))
    gone = truth["left_id"][~kept & loses_left], truth["right_id"][~kept & ~loses_left]
    return [t[~t["id"].isin(ids)] for t, ids in zip(tables, gone, strict=True)], truth[kept]


def taught(tables: list[pd.DataFrame], truth: pd.DataFrame, matches, rounds: int, file: Path):
    """The match after its questions were answered from the truth, in so many rounds."""
    answers = []
    for _ in range(rounds):
        asked = matches.questions(VERDICTS // rounds)[["left_id", "right_id"]]
        answers.append(asked.assign(verdict=np.where(are_true(asked, truth), "same", "different")))
        pd.concat(answers).to_csv(file, index=False)
        matches = matched(tables, file)
    return matches


def measure(name: str, options: argparse.Namespace) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        paths, truth = blind(name, Path(scratch), options.quick, options.seed)
        tables = list(map(read, paths))
        matches = matched(tables)
        figures = dict(
            zip(("Precision", "Recall", "F1"), accuracy(result(matches), truth), strict=True)
        )
        figures["False links"] = np.sum(~are_true(matches.pairs, truth))
        figures["Stated"] = matches.expected_false_links
        if options.variants and len(tables) == 2:
            apart, _ = with_fewer_partners(tables, truth, 0, options.seed)
            figures["No partners: linked"] = len(matched(apart).pairs) / min(map(len, apart))
            few, left_over = with_fewer_partners(tables, truth, 0.1, options.seed)
            pairs = matched(few).pairs
            figures["A tenth: precision"] = pd.Series(are_true(pairs, left_over)).mean()
            figures["A tenth: recall"] = are_true(pairs, left_over).sum() / max(len(left_over), 1)
        if options.verdicts:
            for title, rounds in (f"F1, {VERDICTS} verdicts", 1), (f"In {ROUNDS} rounds", ROUNDS):
                after = taught(tables, truth, matches, rounds, Path(scratch) / "verdicts.csv")
                figures[title] = accuracy(result(after), truth)[2]
    return figures


def print_accuracy(names: list[str], options: argparse.Namespace) -> None:
    counts = ["False links", "Stated"]
    columns = ["Precision", "Recall", "F1", *counts]
    columns += ["No partners: linked", "A tenth: precision", "A tenth: recall"] * options.variants
    columns += [f"F1, {VERDICTS} verdicts", f"In {ROUNDS} rounds"] * options.verdicts
    print(f"| Set | {' | '.join(columns)} | Target |")

    def print_row(name: str, figures: pd.Series) -> None:
        cells = [f"{figures[c]:.{0 if c in counts else 4}f}".replace("nan", "") for c in columns]
        targets = F1_TARGETS.get(name), options.verdicts and TAUGHT_TARGETS.get(name)
        print(
            f"| {name} | {' | '.join(cells)} | {', '.join(str(t) for t in targets if t)} |",
            flush=True,
        )

    for name in names:
        folders = sorted(p for p in (PUBLIC_DATA / "linkage" / name).iterdir() if p.is_dir())
        rows = []
        for own in [f"{name}/{folder.name}" for folder in folders] or [name]:
            try:
                rows.append(pd.Series(measure(own, options)).reindex(columns))
            except DqError as error:
                print(f"{own} was refused: {error.problem}")
                rows.append(pd.Series({"Recall": 0.0, "F1": 0.0}).reindex(columns))
            print_row(own, rows[-1])
        if folders:
            print_row(name, pd.DataFrame(rows).mean())


def print_speed(name: str, quick: bool, seed: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths, truth = blind(name, folder, quick, seed)
        output = folder / "found.csv"
        command = [DQ, "link" if len(paths) == 2 else "dedupe", *paths, "--id", "id", "-o", output]
        ours = time_command(command, cwd=folder, runs=1 if quick or name == "generated" else 3)
        f1 = accuracy(output, truth)[2]
        python = peer_environment("splink", "splink", "pandas", "pyarrow") / "python"
        theirs = time_command([python, HERE / "splink_peer.py", name, output, *paths], cwd=folder)
        peer = f"Splink (F1 {accuracy(output, truth)[2]:.3f})"
        report(f"{command[1]} {name} (F1 {f1:.3f})", ours, peer, theirs, SPEED_TARGETS[name])


def print_memory(records: int) -> None:
    """The whole process, on so many records of the grid's [Link] and [Dedupe]."""
    from grid_inputs import one_roster, two_rosters

    for verb, make, size in ("link", two_rosters, records // 2), ("dedupe", one_roster, records):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            make(folder, size, "plain")
            paths = sorted(folder.glob("data/raw/*.csv"))
            ours = time_command([DQ, verb, *paths, "--id", "id", "-o", "out.csv"], cwd=folder)
            megabytes = sum(path.stat().st_size for path in paths) / 2**20
        ratio = f"{ours.peak_mb / megabytes:.1f} bytes a byte"
        print(f"| dq {verb}, {megabytes:.0f} MB of CSV | {ours} | {ratio} | {MEMORY_TARGET} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    known = ", ".join([*F1_TARGETS | SPEED_TARGETS, "autofj/NAME"])
    parser.add_argument("sets", nargs="*", metavar="SET", help=known)
    parser.add_argument("--accuracy", action="store_true", help="only accuracy; needs no peer")
    parser.add_argument("--speed", action="store_true", help="only speed")
    parser.add_argument("--variants", action="store_true", help="also with no and few partners")
    parser.add_argument("--verdicts", action="store_true", help=f"also after {VERDICTS} verdicts")
    parser.add_argument("--quick", action="store_true", help="febrl3 and 20,000 generated people")
    parser.add_argument("--seed", type=int, default=0, help="for the ids and the shuffle")
    parser.add_argument("--memory", action="store_true", help="only peak memory per byte of CSV")
    parser.add_argument("--records", type=int, default=1_000_000, help="for --memory")
    options = parser.parse_args()
    if options.memory:
        return print_memory(options.records // (5 if options.quick else 1))
    wanted = options.sets or (["febrl3", "generated"] if options.quick else None)
    if not options.speed:
        print_accuracy([name for name in wanted or F1_TARGETS if name != "generated"], options)
    if not options.accuracy:
        for name in SPEED_TARGETS:
            if name in (wanted or SPEED_TARGETS):
                print_speed(name, options.quick, options.seed)


if __name__ == "__main__":
    main()
