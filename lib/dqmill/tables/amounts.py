"""Whole columns of numbers at once: each shape is read once, and the digits all together."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.tables import arrays
from dqmill.values import PLAIN_NUMBER, SCIENTIFIC, read_form, read_number

_TO_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))


class Shapes:
    """`values.shape_of` for texts without nulls. `codes` gives each one's place in `spelled`."""

    def __init__(self, texts: pa.Array) -> None:
        self._raw = bytes(arrays.bytes_of(texts))
        offsets = arrays.offsets_of(texts).astype(np.int64)
        offsets -= offsets[0]
        shape = np.frombuffer(bytearray(self._raw.translate(_TO_NINES)), np.uint8)
        starts = np.append(True, (shape != ord("9")) & (shape != ord(".")) & (shape != ord(",")))
        starts[offsets] = True
        shape[starts[:-1] & (np.frombuffer(self._raw, np.uint8) == ord("0"))] = ord("0")
        encoded = _strings(offsets, shape).dictionary_encode()
        self.spelled: list[str] = encoded.dictionary.to_pylist()
        self.codes = arrays.numbers_of(encoded.indices)

    def digits(self, unwanted: np.ndarray) -> pa.Array:
        """Each text's digits alone, or 0 where it has none or is unwanted."""
        lengths = np.array([s.count("9") + s.count("0") for s in self.spelled], np.int64)[
            self.codes
        ]
        digits = _strings(np.append(0, lengths.cumsum()), self._raw.translate(None, _NOT_DIGITS))
        if (zeroed := unwanted | (lengths == 0)).any():
            return pc.if_else(arrays.booleans(zeroed), arrays.scalar("0"), digits)
        return digits


def amounts_of(column: pa.ChunkedArray, mark: str) -> np.ndarray:
    """`values.read_number` as floats, with NaN where a cell is no number."""
    texts = pa.concat_arrays(column.chunks).cast(pa.string()).fill_null(arrays.scalar(""))
    pattern = f"^{PLAIN_NUMBER.pattern}$" if mark == "." else r"^-?\d+$"
    plain = pc.match_substring_regex(texts, pattern)
    is_plain = arrays.mask_of(plain)
    amounts = np.empty(len(texts))
    amounts[is_plain] = arrays.numbers_of(texts.filter(plain).cast(pa.float64()))
    if not is_plain.all():
        amounts[~is_plain] = _spelled_amounts(texts.filter(pc.invert(plain)), mark)
    return np.where(np.isinf(amounts), np.nan, amounts)


def _spelled_amounts(texts: pa.Array, mark: str) -> np.ndarray:
    shapes = Shapes(texts)
    divisors = np.array(
        [
            form.sign * 10.0 ** form.places[mark] if mark in form.places else np.nan
            for form in map(read_form, shapes.spelled)
        ]
    )[shapes.codes]
    amounts = arrays.numbers_of(shapes.digits(np.isnan(divisors)).cast(pa.float64())) / divisors
    scientific = np.array([bool(SCIENTIFIC.fullmatch(s.strip())) for s in shapes.spelled])
    for place in np.flatnonzero(scientific[shapes.codes]).tolist():
        amounts[place] = read_number(texts[place].as_py())
    return amounts


def _strings(offsets: np.ndarray, content: "bytes | np.ndarray") -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
