"""Sorting and grouping rows by their text, while reading as little of it as possible.

Fetching text from scattered rows is what takes the time. So each cell is abbreviated to one
integer, and the text itself is read only where abbreviations are cut short and tie.
"""

import re
from functools import cached_property
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean import as_text
from dqmill.tables import arrays

NUMBER = re.compile(r"-?\d{1,38}(?:\.\d{1,38})?", re.ASCII)
# So few that the arrays of one step stay in the processor's cache.
ROWS_AT_ONCE = 2**15
# An abbreviation is seven bytes of text, and then their number, or _CUT_SHORT if there are more.
_CUT_SHORT = 8
_KEPT_BYTES = np.array([2**64 - 2 ** (64 - 8 * min(size, 7)) for size in range(9)], np.uint64)
# No UTF-8 text holds the byte 0xFF.
_BLANK = np.uint64(0xFF << 56)
_INTEGER_DIGITS = 18
_MOST_BLOCKS = 32


def text_of_column(cells: pd.Series) -> pa.Array:
    """As `as_text` gives it. Finding the distinct values first would take longer than merging."""
    is_plain = isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "iu"
    text = pa.array((cells if is_plain else as_text(cells)).array).cast(pa.large_string())
    if isinstance(text, pa.ChunkedArray):
        text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    return text if _is_trimmed(text) else arrays.without_empties(pc.utf8_trim_whitespace(text))


def _is_trimmed(text: pa.Array) -> bool:
    """Whether all cells begin and end in visible ASCII, and just the nulls have no bytes."""
    if not len(text) or not len(data := np.frombuffer(text.buffers()[2] or b"", np.uint8)):
        return False
    offsets = arrays.offsets_of(text)
    for start in range(0, len(text), ROWS_AT_ONCE):
        cuts = offsets[start : start + ROWS_AT_ONCE + 1]
        ends = np.append(data.take(cuts[:-1], mode="clip"), data.take(cuts[1:] - 1, mode="clip"))
        if ends.min() < ord("!") or ends.max() > ord("~"):
            return False
    return np.array_equal(offsets[1:] > offsets[:-1], arrays.mask_of(text.is_valid()))


def taken(cells: Any, rows: np.ndarray) -> Any:
    """Some cells of a pandas array, and a blank for -1.

    It fetches them a block of the column at a time and then orders them, which takes half as long
    as jumping to and fro in all of it.
    """
    if len(cells) <= ROWS_AT_ONCE:
        return cells.take(rows, allow_fill=True)
    blocks = rows // max(ROWS_AT_ONCE, len(cells) // _MOST_BLOCKS)
    order = np.argsort(blocks.astype(np.uint8), kind="stable")
    return cells.take(rows.take(order), allow_fill=True).take(inverse(order))


def holds_numbers(text: pa.Array) -> bool:
    """Whether all its filled cells do."""
    pattern = f"^{NUMBER.pattern}$"
    if pc.match_substring_regex(text[:100], pattern).false_count:
        return False
    return _holds_integers(text) or not pc.match_substring_regex(text, pattern).false_count


def _holds_integers(text: pa.Array) -> bool:
    longest = np.diff(arrays.offsets_of(text)).max(initial=0)
    return longest <= _INTEGER_DIGITS and not pc.ascii_is_decimal(text).false_count


class Sorted(NamedTuple):
    """An order, and for each place in it whether a run or a value begins, and is no blank."""

    order: np.ndarray
    is_new: np.ndarray
    is_filled: np.ndarray


class Column:
    """Trimmed text, null where blank. `is_numbers` is stated where it is a part of a column."""

    def __init__(self, text: pa.Array, is_numbers: bool | None = None) -> None:
        self.text, self._is_numbers = text, is_numbers
        self._abbreviations = _abbreviated(text)

    @cached_property
    def is_numbers(self) -> bool:
        return holds_numbers(self.text) if self._is_numbers is None else self._is_numbers

    @cached_property
    def _is_filled(self) -> np.ndarray:
        return arrays.mask_of(self.text.is_valid())

    def is_filled(self, rows: np.ndarray) -> np.ndarray:
        return self._is_filled.take(rows)

    def differs(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        ours = self._abbreviations.take(rows)
        differs = ours != self._abbreviations.take(others)
        unsure = np.flatnonzero(~differs & _is_cut_short(ours) & (rows != others))
        one, other = self.text.take(rows[unsure]), self.text.take(others[unsure])
        differs[unsure] = arrays.mask_of(pc.not_equal(one, other))
        return differs

    def sort_keys(self, rows: np.ndarray) -> list[pa.Array]:
        """In a column of numbers, 9 comes before 10."""
        text = self.text.take(rows)
        if not self.is_numbers:
            return [text]
        return [text.cast(pa.int64() if _holds_integers(text) else pa.decimal256(76, 38)), text]

    def sorted(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows in a stable order with blanks last, and the rank of each in that order."""
        order = stable_order(self._abbreviations)
        short = self._abbreviations.take(order)
        is_new = starts(short)
        self._settle_ties(order, None, is_new, _is_cut_short(short))
        ranks = numbered(is_new)
        if not self.is_numbers:
            return order, ranks
        by_value = sorted_by(self.sort_keys(order[is_new]))
        ranks = inverse(by_value).take(ranks)
        again = stable_order(ranks.view(np.uint64))
        return order.take(again), ranks.take(again)

    def ranks(self) -> np.ndarray:
        """Each row's rank among the distinct values."""
        order, in_order = self.sorted()
        ranks = np.empty_like(in_order)
        ranks[order] = in_order
        return ranks

    def sort_within(self, runs: np.ndarray, rows: np.ndarray) -> Sorted:
        """Each run of `rows` in a stable order, as text. `runs` numbers them upwards from 0."""
        short = self._abbreviations.take(rows)
        bits = np.uint64(max(int(runs[-1]).bit_length(), 1))
        keys = (runs.view(np.uint64) << (np.uint64(64) - bits)) | (short >> bits)
        order = np.argsort(keys, kind="stable")
        short, is_new = short.take(order), starts(keys.take(order))
        # The run's number has pushed the end of the abbreviation out of the key.
        self._settle_ties(order, rows, is_new, _is_cut_short(short) | starts(short))
        return Sorted(order, is_new, short < _BLANK)

    def _settle_ties(
        self, order: np.ndarray, rows: np.ndarray | None, is_new: np.ndarray, may_differ: np.ndarray
    ) -> None:
        """Mend `order` and `is_new` in place, where a row may differ from the one above it."""
        is_unsure = may_differ & ~is_new
        if not is_unsure.any():
            return
        rows = order if rows is None else rows.take(order)
        read = np.flatnonzero(is_unsure | np.append(is_unsure[1:], False))
        text = self.text.take(rows[read])
        differs = arrays.mask_of(pc.not_equal(text[1:], text[:-1])) & is_unsure[read[1:]]
        if not differs.any():
            return
        ties = numbered(is_new)
        is_mixed = np.zeros(ties[-1] + 1, bool)
        is_mixed[ties[read[1:][differs]]] = True
        places = np.flatnonzero(is_mixed[ties])
        encoded = self.text.take(rows[places]).dictionary_encode()
        ranks = inverse(sorted_by([encoded.dictionary]))[encoded.indices.to_numpy()]
        better, is_new[places] = sort_numbers_within(ties[places], ranks)
        order[places] = order[places[better]]


def sort_numbers_within(runs: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stable order of each run, and where in it a run or a number begins."""
    keys = runs * (numbers.max(initial=0) + 1) + numbers
    order = np.argsort(keys, kind="stable")
    return order, starts(keys.take(order))


def stable_order(keys: np.ndarray) -> np.ndarray:
    """numpy sorts values far faster than places, and is quick to finish what is nearly sorted."""
    spare = np.uint64(64 - max(int(keys.max(initial=0)).bit_length(), 1))
    places = np.uint64(2 ** len(keys).bit_length() - 1)
    packed = keys << spare
    packed &= ~places
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    packed &= places
    rough = packed.view(np.int64)
    return rough.take(np.argsort(keys.take(rough), kind="stable"))


def sorted_by(keys: "list[np.ndarray | pa.Array]") -> np.ndarray:
    """A stable order, with blanks last."""
    names = list(map(str, range(len(keys))))
    order = pc.sort_indices(pa.table(keys, names), [(name, "ascending") for name in names])
    return order.to_numpy().astype(np.intp)


def inverse(order: np.ndarray) -> np.ndarray:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def starts(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins."""
    is_new = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    return is_new


def numbered(is_new: np.ndarray) -> np.ndarray:
    """The number of each item's run, from 0."""
    numbers = is_new.astype(np.int64)
    numbers[:1] = 0
    return np.cumsum(numbers, out=numbers)


def _is_cut_short(abbreviations: np.ndarray) -> np.ndarray:
    return abbreviations.astype(np.uint8) == _CUT_SHORT


def _abbreviated(text: pa.Array) -> np.ndarray:
    """Integers that sort as the cells do, made of what follows the start that all of them share."""
    least, most = ((end or "").encode() for end in pc.min_max(text).as_py().values())
    shared = sum(takewhile(bool, map(eq, least, most)))
    # By a cell's size: the bytes to keep, and what to add to them.
    marks = np.maximum(np.arange(-shared, _CUT_SHORT + 1), 0).astype(np.uint64)
    kept = _KEPT_BYTES[marks]
    marks[0] = _BLANK
    found = np.empty(len(text), np.uint64)
    for start in range(0, len(text), ROWS_AT_ONCE):
        some, into = text[start : start + ROWS_AT_ONCE], found[start : start + ROWS_AT_ONCE]
        offsets = arrays.offsets_of(some)
        padded = b"".join([arrays.bytes_of(some), bytes(shared + 8)])
        # The eight bytes that start at each position.
        words = np.ndarray(len(padded) - shared - 7, ">u8", padded, shared, (1,))
        sizes = offsets[1:] - offsets[:-1]
        np.bitwise_and(words[offsets[:-1] - offsets[0]], kept.take(sizes, mode="clip"), out=into)
        into |= marks.take(sizes, mode="clip")
    return found
