"""The rows whose key may occur twice, found by hashes, so that a rule's window sees few others."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from dqmill.rules.arrays import NO_ROWS, among_sorted, sample_of, to_numpy
from dqmill.rules.buffer import RowBuffer
from dqmill.rules.duck import Query, positional
from dqmill.rules.expressions import SPELT_NUMBER, Expr
from dqmill.rules.plan import QueryPlan
from dqmill.rules.rule import Rule
from dqmill.rules.stand_ins import plain_numbers
from dqmill.tables import numbers
from sqlglot import exp

# A part of a key serves for the whole if it leaves no more than this share of the rows in doubt.
_MOST_SUSPECTS = 0.05
# Of a long key, the columns with the most values among its first ones are tried alone.
_TELLING_COLUMNS, _COLUMNS_SAMPLED = 3, 40
_SIEVE_BITS = 22
_PART_SALT = np.uint32(0x9E3779BA)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Twins:
    def __init__(self, plan: QueryPlan, buffer: RowBuffer, starts: np.ndarray) -> None:
        self._plan, self._buffer, self._starts = plan, buffer, starts
        self._known: dict[Rule, np.ndarray] = {}

    def suspects(self, rule: Rule) -> np.ndarray:
        """Every row whose key occurs twice in its part, and a few more."""
        if rule not in self._known:
            found = self._by_part_of_key(rule)
            if found is None or len(found) > len(self._buffer) * _MOST_SUSPECTS:
                found = self._sharing(rule.key)
            self._known[rule] = found
        return self._known[rule]

    def _by_part_of_key(self, rule: Rule) -> np.ndarray | None:
        """Rows that agree in all of some columns agree in whatever is made of a few of them."""
        if len(rule.key) == 1 or not all(isinstance(part, exp.Column) for part in rule.key):
            return None
        names = {part.name for part in rule.key}
        for other in self._keyed:
            if set(other.reads) < names:
                return self.suspects(other)
        if len(rule.key) <= _TELLING_COLUMNS:
            return None
        by_variety = sorted(rule.key[:_COLUMNS_SAMPLED], key=self._variety)
        return self._sharing(tuple(by_variety[-_TELLING_COLUMNS:]))

    @cached_property
    def _keyed(self) -> list[Rule]:
        """The rules whose suspects are needed anyway."""
        return [rule for rule in self._plan.rules if rule.key and rule.fails is not None]

    def _variety(self, column: Expr) -> int:
        name = positional(len(self._plan.header.names))[self._plan.header.numbers[column.name]]
        return len(sample_of(next(self._buffer.chunks([name]))[0]).unique())

    def _sharing(self, key: tuple[Expr, ...]) -> np.ndarray:
        hashes = self._hashes(key)
        if len(self._starts) > 2:
            salts = np.arange(len(self._starts) - 1, dtype=np.uint32) * _PART_SALT
            hashes += np.repeat(salts, np.diff(self._starts))
        ordered = np.sort(hashes)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if not len(repeated):
            return NO_ROWS
        # A table of bits, small enough for the processor's cache, spares most rows the search.
        shift = np.uint32(32 - min(len(repeated).bit_length() + 8, _SIEVE_BITS))
        sieve = np.zeros(2 ** (32 - int(shift)), bool)
        sieve[repeated >> shift] = True
        near = np.flatnonzero(sieve.take(hashes >> shift))
        return near[among_sorted(hashes[near], repeated)]

    def _hashes(self, key: tuple[Expr, ...]) -> np.ndarray:
        query = Query(self._plan.header)
        parts = ", ".join(map(query.bind, key))
        chunks = self._buffer.chunks(list(query.columns.values()) or positional(1))
        if len(key) == 1 and (kind := key[0].meta_get(SPELT_NUMBER)):
            # Every NaN is equal to every other, though their bits may differ.
            value = f"COALESCE(NULLIF({parts}, 'NaN'::DOUBLE), PI())"
            found = (_number_hashes(query, value, chunk, kind) for chunk in chunks)
        else:
            select = f"SELECT CAST(HASH({parts}) >> 32 AS UINT32) FROM {query.rows}"
            found = (to_numpy(query.run(select, chunk)[0]) for chunk in chunks)
        return np.concatenate([hashes.astype(np.uint32, copy=False) for hashes in found])


def _number_hashes(query: Query, value: str, chunk: pa.Table, kind: str) -> np.ndarray:
    """DuckDB is asked only for the numbers of cells that are not plain."""
    texts = pa.concat_arrays(chunk[0].chunks)
    is_plain, values = plain_numbers(texts, whole=kind == "integer")
    # Adding 0 turns -0 into 0.
    values = values + 0.0
    if len(others := np.flatnonzero(~is_plain)):
        cells = pa.table([texts.take(numbers(others))], chunk.column_names)
        values[others] = to_numpy(query.run(f"SELECT {value} FROM {query.rows}", cells)[0]) + 0.0
    bits = values.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= _MIXER
    bits >>= np.uint64(32)
    return bits
