"""A table's columns of names as the parts that are compared, whether whole or split."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.encoded import Values, stack
from dqmill.values import (
    CREDENTIALS,
    GENERATIONS,
    KEY_PARTS,
    KEY_SEPARATOR,
    NOBODY,
    TITLES,
    NameOrder,
    compact_keys,
    fold_cells,
    last_name_first,
    may_name_others,
    name_key,
    name_with_others,
    part_key,
    suffix_key,
    unescape_cells,
    word_keys,
)

# Two words, unless the second is as short as a suffix, or a description: `5th Earl of Testwood`.
_ADDS_NOTHING = r"^[\pL\pN'-]+( [\pL\pN'-]{4,})?$|\b\d+(st|nd|rd|th) \w|\bof\b"
# `TESTWOODJR`. Nasr is a name.
_JOINED_SUFFIX = r"(?i)([a-z]{3})(jr|iii)($|[ ,.])|([a-z]{3}[b-z])(sr)($|[ ,.])"
# `John Doe No. 2` is as unknown as any other.
_NUMBERED_DOE = r"(?i)\b([dr]oe)s? ?(no\.? ?|#)?\d[\d -]*($|,)"
_NICKNAME = r'["(“](?P<nickname>[^")”]*)[")”]'


def name_parts(columns: dict[str, Values]) -> dict[str, Values]:
    """The parts that one table's name columns give. A part's own column has the last word."""
    columns = {
        kind: own.map(_tidied) if kind in ("surname", "full_name") else own
        for kind, own in columns.items()
    }
    is_split = {"given_name", "surname"} <= columns.keys()
    parts = _of_whole_names(columns["full_name"], is_split) if "full_name" in columns else {}
    for kind in ("given_name", "surname"):
        if kind in columns:
            split = _of_one_part(columns[kind], kind)
            if kind == "given_name":
                split = _with_others(split, columns[kind])
            parts = split | parts | {kind: split[kind]}
    if "middle_name" in columns:
        parts["middle_name"] = _of_one_part(columns["middle_name"], "given_name")["given_name"]
    if "alias" in columns:
        parts["alias"] = columns["alias"].map(compact_keys)
    if "suffix" in columns:
        written = compact_keys(columns["suffix"].distinct).fill_null("").to_pylist()
        generations = pa.array([suffix_key(suffix) or None for suffix in written], pa.string())
        parts["suffix"] = columns["suffix"].renamed(generations)
    return parts


def _tidied(names: pa.Array) -> pa.Array:
    for pattern, usual in (_JOINED_SUFFIX, r"\1\4 \2\5\3\6"), (_NUMBERED_DOE, r"\1\3"):
        if pc.match_substring_regex(names, pattern).true_count:
            names = pc.replace_substring_regex(names, pattern, usual)
    return names


def _with_others(
    parts: dict[str, Values], column: Values, keys: list[str] | None = None
) -> dict[str, Values]:
    """A cell about several people or a relative has no given name that is someone's own.

    `keys` are those of the column's distinct values, if they are whole names.
    """
    names = unescape_cells(column.distinct)
    found = {}
    for at in may_name_others(names):
        key = dict(zip(KEY_PARTS, keys[at].split(KEY_SEPARATOR), strict=True)) if keys else {}
        if keys and not any(key.values()):
            continue
        if phrase := name_with_others(names[at].as_py(), key.get("surname", "")):
            found[at] = phrase
    if not found:
        return parts
    places = np.full(len(names) + 1, -1)
    places[list(found)] = np.arange(len(found))
    others = Values(places[column.codes], pa.array(found.values(), pa.string()))
    is_other = others.codes >= 0
    both = stack([parts.get("given_name", others), others])
    own, instead = np.split(both.codes, 2)
    changed = {"given_name": Values(np.where(is_other, instead, own), both.distinct)}
    for part in parts.keys() & {"middle_name", "third_name", "alias"}:
        changed[part] = Values(np.where(is_other, -1, parts[part].codes), parts[part].distinct)
    return parts | changed


def _of_whole_names(column: Values, is_split: bool) -> dict[str, Values]:
    """Where the table also holds the name split, only some whole names have more to say."""
    names = unescape_cells(column.distinct)
    # `Not Known` and `NA` are no one, but `Testwood, Unknown` has a surname.
    said = pc.invert(pc.match_substring_regex(word_keys(names), NOBODY)).fill_null(False)
    texts = pc.if_else(pc.or_(said, pc.match_substring(names, ",")), names, "").to_pylist()
    order: NameOrder = "last first" if last_name_first(texts) else "first last"
    if is_split:
        adds_nothing = pc.match_substring_regex(names, _ADDS_NOTHING).to_pylist()
        texts = ["" if skipped else text for text, skipped in zip(texts, adds_nothing, strict=True)]
    nothing = KEY_SEPARATOR * (len(KEY_PARTS) - 1)
    keys = [name_key(text, order) if text else nothing for text in texts]
    return _with_others(_parts(column, keys), column, keys)


def _of_one_part(column: Values, part: str) -> dict[str, Values]:
    if pc.all(pc.utf8_is_alpha(column.distinct)).as_py():
        return {part: column.map(word_keys)}
    column = column.map(fold_cells)
    is_title = pc.is_in(column.distinct, pa.array([*TITLES, *CREDENTIALS, *GENERATIONS]))
    is_harder = pc.or_(pc.invert(pc.utf8_is_alpha(column.distinct)), is_title)
    harder = column.distinct.filter(is_harder)
    nicknames = compact_keys(pc.struct_field(pc.extract_regex(harder, _NICKNAME), 0))
    plain = pc.replace_substring_regex(harder, _NICKNAME, " ")
    plain = pc.replace_substring_regex(plain, r"(\pL)-(\pL)", r"\1\2")
    halves = pc.extract_regex(plain, r"(?s)(?P<before>[^,]*)(?P<after>.*)").flatten()
    texts = [*map(word_keys, halves), nicknames]
    cells = zip(*(each.fill_null("").to_pylist() for each in texts), strict=True)
    keys = pa.array([part_key(part, *cell) for cell in cells], pa.string())
    # A single word is the part itself.
    before, after = part_key(part, "word", "", "").split("word")
    words = pc.binary_join_element_wise(before, column.distinct, after, "")
    return _parts(column, pc.replace_with_mask(words, is_harder, keys), part)


def _parts(
    column: Values, keys: list[str] | pa.Array, needed: str | None = None
) -> dict[str, Values]:
    """The parts that any of the names has, and the `needed` one."""
    split = pc.split_pattern(pa.array(keys, pa.string()), KEY_SEPARATOR)
    written = {part: Values.of(pc.list_element(split, n)) for n, part in enumerate(KEY_PARTS)}
    cells = {
        part: each.map(_blank_to_null if part == "suffix" else compact_keys).cells()
        for part, each in written.items()
    }
    return {
        part: column.renamed(each)
        for part, each in cells.items()
        if part == needed or each.null_count < len(each)
    }


def _blank_to_null(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, ""), None, texts)
