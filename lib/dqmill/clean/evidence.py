"""Choosing between two ways to read a column, from the values that fit only one."""

from collections.abc import Mapping, Sequence

import numpy as np
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import refuse
from dqmill.clean.text import quoted

Places = Sequence[int] | np.ndarray


def settle(
    distinct: Distinct,
    proofs: Mapping[str, Places],
    in_doubt: Places,
    meanings: Mapping[str, str],
    argument: str,
) -> str:
    """The one reading that has proof. With none, any reading serves if no value is in doubt."""
    first, second = proofs
    proven = [reading for reading, places in proofs.items() if len(places)]
    advice = f'Pass {argument}="{first}" or {argument}="{second}".'
    if len(proven) == 2:
        rare, usual = sorted(proven, key=lambda reading: distinct.counts[proofs[reading]].sum())
        example = quoted(distinct.values[proofs[usual][0]])
        refuse(
            distinct,
            proofs[rare],
            f"can only be read with the {meanings[rare]}, "
            f"but others, such as {example}, only with the {meanings[usual]}",
            "Correct the odd ones. If the column has several sources, clean each on its own.",
        )
    if not proven:
        problem = (
            f"can be read with the {meanings[first]} or the {meanings[second]}, "
            "and nothing in the column says which"
        )
        refuse(distinct, in_doubt, problem, advice)
    return proven[0] if proven else first
