"""Invented people, and copies of them with the slips that typists make."""

import nicknames
import numpy as np
import pandas as pd

SYLLABLES = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "l")]


def words(random: np.random.Generator, count: int, syllables: int) -> np.ndarray:
    parts = random.choice(SYLLABLES, (count, syllables))
    return np.array(["".join(word) for word in parts], object)


def skewed(random: np.random.Generator, options: np.ndarray, count: int) -> np.ndarray:
    weights = 1 / (np.arange(len(options)) + 10)
    return random.choice(options, count, p=weights / weights.sum())


def people(count: int, seed: int = 0) -> pd.DataFrame:
    """Different people, whose number is in the column `person`."""
    random = np.random.default_rng(seed)
    given = np.array(sorted({name for name, _, _ in nicknames.name_triplets()}), object)
    random.shuffle(given)
    towns = words(random, 2000, 3)
    town = skewed(random, np.arange(len(towns)), count)
    days = np.arange("1930-01-01", "2005-01-01", dtype="datetime64[D]").astype(str).astype(object)
    return pd.DataFrame(
        {
            "person": np.arange(count),
            "first_name": skewed(random, given, count),
            "last_name": skewed(random, words(random, 50_000, 3), count),
            "born": random.choice(days, count),
            "town": towns[town],
            "postcode": (10_000 + town * 40 + random.integers(40, size=count)).astype(str),
        }
    ).astype(dict.fromkeys(["first_name", "last_name", "born", "town", "postcode"], "str"))


def mistyped(frame: pd.DataFrame, seed: int = 0, rate: float = 0.1) -> pd.DataFrame:
    """The same people. Each cell is mistyped at the rate given, and blank at half that rate."""
    random = np.random.default_rng(seed)
    copy = frame.copy()
    for column in frame.columns.drop("person"):
        cells = frame[column].to_numpy(object, copy=True)
        for row in np.flatnonzero((random.random(len(cells)) < rate) & frame[column].notna()):
            text = cells[row]
            at = random.integers(len(text))
            if text[at].isalnum():
                letters = "0123456789" if text[at].isdigit() else "aeinorst"
                cells[row] = text[:at] + letters[random.integers(8)] + text[at + 1 :]
        cells[random.random(len(cells)) < rate / 2] = None
        copy[column] = pd.array(cells, dtype="str")
    return copy


def with_duplicates(count: int, seed: int = 0) -> pd.DataFrame:
    """`count` shuffled records, a fifth of which repeat another one."""
    originals = people(count - count // 5, seed)
    copies = mistyped(originals.sample(count // 5, replace=True, random_state=seed), seed)
    records = pd.concat([originals, copies]).sample(frac=1, random_state=seed)
    return records.reset_index(drop=True)
