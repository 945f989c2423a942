"""Tables of many columns, which are measured as a few long ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dqmill import DqError
from dqmill.check import History
from dqmill.history import measuring


def survey(columns, rows=1000):
    random = np.random.default_rng(7)
    frame = pd.DataFrame(random.integers(1000, size=(rows, columns))).add_prefix("answer_")
    return frame.assign(day=[f"2023-{month:02}-01" for month in random.integers(1, 13, rows)])


def judged(source):
    return History(source, date_column="day", period="month", on="2023-12").run()


@pytest.mark.slow
@pytest.mark.parametrize("cells_a_scan", [10**7, 1000])
@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_stacked_columns_measure_as_those_side_by_side(monkeypatch, form, cells_a_scan):
    frame = survey(4, rows=200)
    for n in range(3):
        digits = frame[f"answer_{n}"]
        frame[f"share_{n}"] = (digits / 7).where(digits > 100 * n)
        frame[f"office_{n}_id"] = digits % 5 if n else digits % 5 + 0.5
        frame[f"word_{n}"] = digits.map(lambda value: "abc"[value % 3] * (value % 4))
        frame[f"broken_{n}"] = digits.astype(str).where(digits > 20, "n/a")
        frame[f"seen_{n}"] = frame["day"].where(digits > 300)
        frame[f"blank_{n}"] = None
    getattr(frame, f"to_{form}")(f"t.{form}", index=False)

    def results():
        return [(r.rule, r.column, r.status, r.found) for r in judged(f"t.{form}").results]

    side_by_side = results()
    monkeypatch.setattr(measuring, "METRICS_A_SCAN", 8)
    monkeypatch.setattr(measuring, "CELLS_A_SCAN", cells_a_scan)
    assert results() == side_by_side
    assert ("type-or-format-error", "broken_2") in [result[:2] for result in side_by_side]


@pytest.mark.slow
def test_among_many_like_columns_only_a_true_swap_is_told():
    frame = survey(1500).assign(age=lambda frame: frame["answer_0"] % 90)
    last = frame["day"] == "2023-12-01"
    frame.loc[last, ["answer_9", "age"]] = frame.loc[last, ["age", "answer_9"]].to_numpy()
    frame.to_csv("t.csv", index=False)
    swaps = [r.found for r in judged("t.csv").results if r.rule == "columns-swapped"]
    assert swaps == ["2023-12: answer_9 and age each hold what the other did"]


def test_a_parquet_page_with_a_wrong_checksum_is_refused():
    frame = survey(1).assign(amount=1234.5)
    options = {"compression": None, "use_dictionary": False, "write_statistics": False}
    frame.to_parquet("t.parquet", write_page_checksum=True, **options)
    assert judged("t.parquet").success
    sound, other = (np.float64(value).tobytes() for value in (1234.5, 1234.75))
    Path("t.parquet").write_bytes(Path("t.parquet").read_bytes().replace(sound, other, 1))
    with pytest.raises(DqError, match="damaged"):
        judged("t.parquet")
