"""Keys such as `N/A`, which rows share without being about the same thing."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from dqmill import notes
from dqmill.clean import Found, refuse_all, some, with_keys
from dqmill.fuse.filler_numbers import is_filler_number, lone_filler_numbers
from dqmill.fuse.key_store import as_one_key
from dqmill.fuse.pairing import key_texts
from dqmill.fuse.parts import Table, among, identifying, refuse_unless, rows_where, texts_of
from dqmill.tables import TRACE_COLUMNS, arrays
from dqmill.values import (
    CLEAR_SHARE,
    PLACEHOLDERS,
    SPREADSHEET_ERROR,
    is_code_column,
    is_given_name,
    is_placeholder,
    snake_case,
    standard_spellings,
    take_legal_form,
    word_keys,
    word_list,
    words_of,
)

_WORDS = "|".join([*sorted(PLACEHOLDERS), *word_list("unidentified")]).replace(" ", r"[\W_]+")
_MAY_BE_ONE = rf"(?i)^#|^[^\pL\pN]+$|(^|[\W_])({_WORDS}|xxx+)($|[\W_])"
# A key of the first form is real among keys of the second: Namibia's `NA`, the surname Na, a sign.
_PEERS = [
    *((form, form) for form in ("[A-Z]{2}", "[A-Z]{3}", "[a-z]{2}", r"\W")),
    ("Nan?", r"[A-Z]\D*[a-z]\D*"),
]
# Enough for the countries of the world, and their former names.
_MOST_CATEGORIES = 500
# Some categories look like names or ids, as Georgia and `K9` do.
_MOST_LIKE_IDS = 1 / 3
_LIKE_AN_ID = re.compile(r"\S*[\d@]\S*")
_BAND = re.compile(r"\d{1,3}([-–]\d{1,3}|\+)|[<>]=?\d+")
_HIDES_A_VALUE = re.compile(rf"{SPREADSHEET_ERROR}|^[\W_]+$|(?i:redacted)")
_NAMING_HEADERS = ("name", "first name", "middle name", "last name", "email", "phone", "address")
_ID_WORDS = ("badge", "star", "shield", "collar", "ssn", "uid", "cluster")
_IF_REAL = "If it is a real key, list it in real_keys."


def refuse_merged_placeholders(table: Table, by: str, real_keys: Collection[str]) -> None:
    """A placeholder that only one row has merges nothing."""
    counts = _placeholders_in([table], by, real_keys)
    repeated = [key for key, rows in counts.items() if rows > 1]
    if repeated and (unsound := _unlike(_other_keys([table], by, counts), repeated, by)):
        problem = "had a placeholder for a cluster, and would be merged"
        advice = f"Give each of these rows a cluster of its own, or leave them out. {_IF_REAL}"
        refuse_unless(table, by, lambda text: pc.invert(among(text, unsound)), problem, advice)


def account_for_placeholders(
    one: Table, many: Table, on: list[str], many_side: str, real_keys: Collection[str]
) -> None:
    """Stop a join that would pair rows on a placeholder, or note it where that is a category."""
    for name in on:
        if not (found := _placeholders_in(sorted([one, many], key=len), name, real_keys)):
            continue
        others = _other_keys([one, many], name, found)
        if not (keys := _unlike(others, found, name)):
            continue
        is_category = _are_categories(others, name)
        unsound = [key for key in keys if not is_category or _HIDES_A_VALUE.search(key)]
        unsound = [key for key in unsound if not _is_nobody(_rows_with(one, name, [key]), on)]
        if unsound:
            problem = f"on the {many_side} had a placeholder for a key, and would be paired by it"
            advice = f'Blank it with mark_missing, and pass unmatched="keep" or "drop". {_IF_REAL}'
            refuse_all(_paired(one, many, on, name, unsound), on, problem, advice)
        _note(_paired(one, many, on, name, keys), on, many_side)


def _note(paired: Table, on: list[str], side: str) -> None:
    def tell(found: Found) -> None:
        rows, shown = notes.counted(found.rows, "row"), some(found.counts, 3, found.values)
        problem = f"on the {side} had a placeholder for a key (paired)"
        notes.say(f"{', '.join(on)}: {rows} {problem}: {shown}")

    with_keys(paired, on, lambda keys, places: keys.report(places, tell))


def _placeholders_in(
    tables: Sequence[Table], name: str, real_keys: Collection[str]
) -> dict[str, int]:
    """Those of the first table, each with its number of rows."""
    kind = tables[0][name].dtype.kind
    counts = Counter({} if kind in "bM" else lone_filler_numbers(tables, name))
    for text in () if kind in "biufM" else texts_of(tables[0], name):
        values, rows = _candidates(text).value_counts().flatten()
        for key, count, is_one in zip(
            values.to_pylist(), rows.to_pylist(), _say_nothing(values), strict=True
        ):
            if is_one:
                counts[key] += count
    real = set(map(str, real_keys))
    return {key: rows for key, rows in counts.items() if key not in real}


def _candidates(text: pa.Array) -> pa.Array:
    """Few cells, found quickly. Most ids end in a digit, and no word for the unknown does."""
    last = arrays.byte_from_end(text, 1)
    text = text.filter((last < ord("0")) | (last > ord("9")))
    return text.filter(pc.match_substring_regex(text, _MAY_BE_ONE))


def _say_nothing(values: pa.Array) -> list[bool]:
    """Also phrases that matching ignores, such as `Name withheld`."""
    keys = word_keys(values.cast(pa.string())).to_pylist()
    return [
        is_placeholder(value)
        or bool(re.match(SPREADSHEET_ERROR, value))
        or (key is None and any(map(str.isalpha, value)))
        for value, key in zip(values.to_pylist(), keys, strict=True)
    ]


def _other_keys(tables: Sequence[Table], name: str, placeholders: Collection[str]) -> list[str]:
    """The first distinct ones, and one too many for categories if there are more."""
    keys: dict[str, None] = {}
    for text in chain.from_iterable(texts_of(table, name) for table in tables):
        first = text.unique().drop_null()[: _MOST_CATEGORIES + 1 + len(placeholders)].to_pylist()
        keys |= dict.fromkeys(key for key in first if key not in placeholders)
        if len(keys) > _MOST_CATEGORIES:
            break
    return list(keys)[: _MOST_CATEGORIES + 1]


def _unlike(others: list[str], placeholders: Iterable[str], header: str) -> list[str]:
    """Those that do not look like the column's other keys."""

    def is_usual(form: str) -> bool:
        fitting = sum(bool(re.fullmatch(form, key)) for key in others)
        return fitting >= CLEAR_SHARE * len(others) if others else not _names_ids(header)

    usual = [form for form, peers in _PEERS if is_usual(peers)]
    unlike = [key for key in placeholders if not any(re.fullmatch(form, key) for form in usual)]
    # In a short list of codes, 0 or 999 is a code like any other.
    is_among_ids = len(others) > _MOST_CATEGORIES or (others and _names_ids(header))
    return [key for key in unlike if is_among_ids or not is_filler_number(key)]


def _are_categories(keys: list[str], header: str) -> bool:
    is_short_list = len(keys) <= _MOST_CATEGORIES and not _names_ids(header)
    return is_short_list and sum(map(_is_id_or_name, keys)) <= _MOST_LIKE_IDS * len(keys)


def _names_ids(header: str) -> bool:
    """A `force_code` may well be a category, and an `officer` or a `surname` is not."""
    words = snake_case(str(header)).replace("_", " ")
    subject = words.removesuffix(" name").rpartition(" ")[2]
    return (
        (is_code_column(words) and not words.endswith("code"))
        or subject in _ID_WORDS
        or standard_spellings("header_words").get(words) in _NAMING_HEADERS
        or not {subject, f"{subject}s"}.isdisjoint(word_list("nobody_words"))
    )


def _is_id_or_name(key: str) -> bool:
    if _LIKE_AN_ID.fullmatch(key):
        return not _BAND.fullmatch(key)
    words = words_of(key)
    return any(map(is_given_name, words)) or bool(take_legal_form(words)[1])


def _is_nobody(rows: Table, on: list[str]) -> bool:
    """Whether these rows of a look-up say nothing of anyone, as `N/A,Unknown unit` does."""
    names = [name for name in rows.columns if name not in (*on, *TRACE_COLUMNS)]
    cells = [text.unique().drop_null() for name in names for text in texts_of(rows, name)]
    return any(map(len, cells)) and all(all(_say_nothing(values)) for values in cells)


def _rows_with(table: Table, name: str, keys: Sequence[str]) -> Table:
    return rows_where(table, (arrays.mask_of(among(text, keys)) for text in texts_of(table, name)))


def _paired(one: Table, many: Table, on: list[str], name: str, keys: Sequence[str]) -> Table:
    """Those of the many that have one of `keys` in this column, and a partner."""
    one, many = (_rows_with(identifying(table, on), name, keys) for table in (one, many))
    ones, manys = (map(as_one_key, key_texts(table, on)) for table in (one, many))
    held = pa.chunked_array(list(ones), pa.large_binary()).unique().drop_null()
    return rows_where(many, (arrays.mask_of(pc.is_in(own, held)) for own in manys))
