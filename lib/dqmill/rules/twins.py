"""The rows whose key may occur twice, found by hashes, so that a rule's window sees few others."""

from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from dqmill.rules.arrays import NO_ROWS, among_sorted, in_threads, sample_of, to_numpy
from dqmill.rules.buffer import RowBuffer
from dqmill.rules.duck import Query, positional
from dqmill.rules.expressions import SPELT_NUMBER, Expr
from dqmill.rules.plan import QueryPlan
from dqmill.rules.rule import Rule
from dqmill.rules.stand_ins import plain_numbers
from dqmill.tables import booleans
from sqlglot import exp

# A part of a key serves for the whole if it leaves no more than this share of the rows in doubt.
_MOST_SUSPECTS = 0.05
# Of a long key, the columns with the most values among its first ones are tried alone.
_TELLING_COLUMNS, _COLUMNS_SAMPLED = 3, 40
_SIEVE_BITS, _HASHES_AT_ONCE = 21, 2**17
_PART_SALT = np.uint32(0x9E3779BA)
_MIXER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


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
        pieces = np.array_split(hashes, len(hashes) // _HASHES_AT_ONCE + 1)
        near = np.flatnonzero(np.concatenate(in_threads(lambda h: sieve.take(h >> shift), pieces)))
        return near[among_sorted(hashes[near], repeated)]

    def _hashes(self, key: tuple[Expr, ...]) -> np.ndarray:
        query = Query(self._plan.header)
        parts = ", ".join(map(query.bind, key))
        chunks = self._buffer.chunks(list(query.columns.values()) or positional(1))
        if len(key) > 1 or not (kind := key[0].meta_get(SPELT_NUMBER)):
            select = f"SELECT CAST(HASH({parts}) >> 32 AS UINT32) FROM {query.rows}"
            found = [to_numpy(query.run(select, chunk)[0]) for chunk in chunks]
            return np.concatenate(found).astype(np.uint32, copy=False)
        # DuckDB is asked only for the numbers of cells that are not plain.
        hashed = in_threads(partial(_plain_hashes, whole=kind == "integer"), list(chunks))
        hashes, is_other, others = zip(*hashed, strict=True)
        joined = np.concatenate(hashes)
        if (cells := pa.concat_tables(others)).num_rows:
            # Every NaN is equal to every other, though their bits may differ.
            select = f"SELECT COALESCE(NULLIF({parts}, 'NaN'::DOUBLE), PI()) FROM {query.rows}"
            joined[np.concatenate(is_other)] = _mixed(to_numpy(query.run(select, cells)[0]))
        return joined


def _plain_hashes(chunk: pa.Table, *, whole: bool) -> tuple[np.ndarray, np.ndarray, pa.Table]:
    """A hash for each cell, which cells are not plain and so have no true one yet, and those."""
    is_plain, values = plain_numbers(pa.concat_arrays(chunk[0].chunks), whole=whole)
    is_other = ~is_plain
    return _mixed(values), is_other, chunk.filter(booleans(is_other))


def _mixed(values: np.ndarray) -> np.ndarray:
    # Adding 0 turns -0 into 0. After one round, many neighbouring integers would still collide.
    bits = (values + 0.0).view(np.uint64)
    for _ in range(2):
        bits ^= bits >> _HALF
        bits *= _MIXER
    return (bits >> _HALF).astype(np.uint32)
