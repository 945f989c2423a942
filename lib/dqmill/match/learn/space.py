"""All the pairs that a match could consider."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Space:
    """Records are numbered through the left table and then the right one."""

    left: int
    # None within one table.
    right: int | None

    @property
    def records(self) -> int:
        return self.left + (self.right or 0)

    @property
    def pairs(self) -> int:
        return self.left * (self.left - 1) // 2 if self.right is None else self.left * self.right

    def default_budget(self) -> int:
        return min(120 * self.records, 3_000_000) + 5 * self.records

    def everything(self) -> tuple[np.ndarray, np.ndarray]:
        if self.right is None:
            return np.triu_indices(self.left, 1)
        first, second = np.divmod(np.arange(self.pairs), max(self.right, 1))
        return first, second + self.left

    def sample(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        if self.pairs <= size:
            return self.everything()
        draws = pd.util.hash_array(np.arange(2 * size)).astype(np.int64).reshape(2, size)
        first = draws[0] % self.left
        if self.right is None:
            return first, (first + 1 + draws[1] % (self.left - 1)) % self.left
        return first, self.left + draws[1] % self.right
