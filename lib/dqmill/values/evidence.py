"""Choosing between two ways to read a column, from the values that fit only one."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from dqmill.values.text import squeeze

# Positions among a column's distinct values: a list, or an array from a caller that has numpy.
Places = Any


class Doubt(NamedTuple):
    """Why a column's reading is only a guess. A cleaner refuses the values at `places`.

    `problem` follows a count of cells, as in "3 cells may have the year first".
    """

    places: Places
    problem: str
    advice: str


def settle(
    proofs: Mapping[str, Places],
    in_doubt: Places,
    meanings: Mapping[str, str],
    argument: str,
    *,
    rows_at: Callable[[Places], int],
    value_at: Callable[[int], str],
) -> tuple[str, Doubt | None]:
    """The reading with more proof. With none, the first serves if no value is in doubt.

    `proofs` has the places of the values that fit only that reading.
    """
    first, second = proofs
    proven = [reading for reading, places in proofs.items() if len(places)]
    if len(proven) == 2:
        rare, usual = sorted(proven, key=lambda reading: rows_at(proofs[reading]))
        problem = (
            f"can only be read with the {meanings[rare]}, but others, "
            f'such as "{squeeze(value_at(proofs[usual][0]))}", only with the {meanings[usual]}'
        )
        advice = "Correct the odd ones. If the column has several sources, clean each on its own."
        return usual, Doubt(proofs[rare], problem, advice)
    if not proven and len(in_doubt):
        problem = (
            f"can be read with the {meanings[first]} or the {meanings[second]}, "
            "and nothing in the column says which"
        )
        advice = f'Pass {argument}="{first}" or {argument}="{second}".'
        return first, Doubt(in_doubt, problem, advice)
    return (proven[0] if proven else first), None
