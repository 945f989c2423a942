"""Train the network that judges two names for one thing, and write it into the library.

    python scripts/train_resemblance.py FOLDER

FOLDER holds the labelled sets of `benchmarks/bench_link.py`. Each name of one table picks one of
its neighbours in the other, or none. Every set is also seen with most partners removed, and cut
down to a small table, so that the network does not learn to link whatever is nearest.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from dqmill import read
from dqmill.match.comparisons.resemblance import LEAST_COSINE, NETWORK, Resemblance
from dqmill.match.comparisons.tokens import Tokens
from dqmill.match.encoded import Values
from dqmill.values import text_keys

# Every third of AutoFJ's sets is left out, to be measured on.
AUTOFJ = [
    "Amphibian",
    "Artwork",
    "ChristianBishop",
    "Country",
    "Enzyme",
    "FootballLeagueSeason",
    "HistoricBuilding",
    "Magazine",
    "Museum",
    "NationalFootballLeagueSeason",
    "Race",
    "Reptile",
    "SoccerLeague",
    "Song",
    "TelevisionStation",
    "Tournament",
]
SETS = [*(f"autofj/{name}" for name in AUTOFJ), "ofac_orgs", "abt_buy"]
# The share of partners that is kept, and the most names of either table.
VARIANTS = [(1.0, None), (0.15, None), (0.6, 150)]
# A set weighs as much as its picking names, up to this many.
FULL_WEIGHT = 400
# The only set of firms and their aliases stands for as many as this.
TIMES = {"ofac_orgs": 4}
UNITS, STEPS, RATE, DECAY, PICKERS_A_STEP = 24, 3000, 0.01, 1e-3, 512


class Choices(NamedTuple):
    """Arrays with a row for each name that picks, and a column for each of its neighbours."""

    evidence: np.ndarray
    # The log odds of having a partner at all, or minus infinity where there is no neighbour.
    prior: np.ndarray
    is_partner: np.ndarray
    weight: np.ndarray


def choices(folder: Path, kept: float, most: int | None) -> tuple[list[str], Choices]:
    random = np.random.default_rng(0)
    left, right = (
        read(folder / f"{end}.csv").set_index("id").iloc[:, 0] for end in ("left", "right")
    )
    if most:
        right = right.sample(min(most // 2, len(right)), random_state=random)
    truth = read(folder / "truth.csv")
    truth = truth[truth["right_id"].isin(right.index)]
    partners = truth["left_id"].drop_duplicates()
    if most:
        others = left.drop(partners)
        left = pd.concat(
            [left[partners], others.sample(min(most, len(others)), random_state=random)]
        )
    left = left.drop(partners.sample(frac=1 - kept, random_state=random))
    texts = Values.of(pa.array([*left, *right], pa.string())).map(text_keys)
    resemblance = Resemblance(texts, len(left), Tokens(texts))
    ours, theirs = np.split(texts.codes, [len(left)])
    partner = truth["left_id"].map(pd.Series(ours, left.index))
    partner = right.index.map(partner.groupby(truth["right_id"].array).first()).to_numpy(float)
    partner, theirs = partner[theirs >= 0], theirs[theirs >= 0]
    nearest = resemblance.across[1]
    near = np.where(nearest.cosines[theirs] >= LEAST_COSINE, nearest.texts[theirs], -1)
    near = np.column_stack([np.where(resemblance.tables[0][theirs], theirs, -1), near])
    picker, place = np.nonzero(near >= 0)
    named = resemblance.evidence(near[picker, place], theirs[picker])
    evidence = np.zeros((*near.shape, len(named)), np.float32)
    evidence[picker, place] = np.column_stack(list(named.values()))
    is_partner = (near == partner[:, None]) & (near >= 0)
    share = np.clip(is_partner.any(axis=1).mean(), 0.05, 0.95)
    prior = np.where(near >= 0, np.log(share / (1 - share)), -np.inf)
    weight = np.full(len(near), min(1, TIMES.get(folder.name, 1) * FULL_WEIGHT / len(near)))
    return list(named), Choices(evidence, prior, is_partner, weight)


def train(seen: Choices) -> list[np.ndarray]:
    """One layer of rectifiers, fitted by Adam to the likelihood of each name's true choice."""
    random = np.random.default_rng(0)
    inputs = seen.evidence.shape[-1]
    network = [random.normal(0, 0.2, size) for size in ((inputs, UNITS), UNITS, UNITS, 1)]
    means, squares = ([np.zeros_like(own) for own in network] for _ in range(2))
    batches = random.choice(
        len(seen.weight), (STEPS, PICKERS_A_STEP), p=seen.weight / seen.weight.sum()
    )
    for step, rows in enumerate(batches, 1):
        weights, bias, output, base = network
        evidence = seen.evidence[rows].reshape(-1, inputs)
        hidden = np.maximum(evidence @ weights + bias, 0)
        odds = np.exp((hidden @ output + base).reshape(len(rows), -1) + seen.prior[rows])
        chances = odds / (1 + odds.sum(axis=1, keepdims=True))
        error = (chances - seen.is_partner[rows]).ravel() / len(rows)
        back = np.outer(error, output) * (hidden > 0)
        slopes = evidence.T @ back + DECAY * weights, back.sum(axis=0)
        slopes += error @ hidden + DECAY * output, error.sum(keepdims=True)
        for own, slope, mean, square in zip(network, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            own -= RATE * (1 - step / STEPS) * mean / (np.sqrt(square) + 1e-8)
    return network


def save(names: list[str], network: list[np.ndarray], sets: list[str]) -> None:
    weights, bias, output, base = network
    in_bits = {"bias": bias, "output": output / np.log(2), "base": base[0] / np.log(2)}

    def line(name: str, numbers: np.ndarray) -> str:
        return f"{json.dumps(name)}: {json.dumps((numbers.round(3) + 0).tolist())}"

    hidden = ",\n  ".join(map(line, names, weights))
    entries = [f'"trained on": {json.dumps(sets)}', f'"hidden": {{\n  {hidden}\n}}']
    entries += [line(*entry) for entry in in_bits.items()]
    NETWORK.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--without", nargs="+", default=[], metavar="SET", help="to measure on")
    options = parser.parse_args()
    sets = [name for name in SETS if name not in options.without]
    found = [choices(options.folder / name, *variant) for name in sets for variant in VARIANTS]
    seen = Choices(*map(np.concatenate, zip(*(own for _, own in found), strict=True)))
    save(found[0][0], train(seen), sets)


if __name__ == "__main__":
    main()
