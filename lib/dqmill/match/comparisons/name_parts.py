"""A table's columns of names as the parts that are compared, whether whole or split."""

import pyarrow as pa
import pyarrow.compute as pc
from dqmill.match.encoded import Values
from dqmill.values import (
    CREDENTIALS,
    GENERATIONS,
    KEY_PARTS,
    KEY_SEPARATOR,
    TITLES,
    NameOrder,
    compact_keys,
    fold_cells,
    last_name_first,
    name_key,
    part_key,
    suffix_key,
    unescape_cells,
    word_keys,
)

# Two words, unless the second is as short as a suffix, or a description: `5th Earl of Testwood`.
_ADDS_NOTHING = r"^[\pL\pN'-]+( [\pL\pN'-]{4,})?$|\b\d+(st|nd|rd|th) \w|\bof\b"
# `TESTWOODJR`. Nasr is a name.
_JOINED_SUFFIX = r"(?i)([a-z]{3})(jr|iii)($|[ ,.])|([a-z]{3}[b-z])(sr)($|[ ,.])"
_NICKNAME = r'["(“](?P<nickname>[^")”]*)[")”]'


def name_parts(columns: dict[str, Values]) -> dict[str, Values]:
    """The parts that one table's name columns give. A part's own column has the last word."""
    columns = {
        kind: own.map(_part_suffixes) if kind in ("surname", "full_name") else own
        for kind, own in columns.items()
    }
    is_split = {"given_name", "surname"} <= columns.keys()
    parts = _of_whole_names(columns["full_name"], is_split) if "full_name" in columns else {}
    for kind in ("given_name", "surname"):
        if kind in columns:
            split = _of_one_part(columns[kind], kind)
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


def _part_suffixes(names: pa.Array) -> pa.Array:
    if not pc.match_substring_regex(names, _JOINED_SUFFIX).true_count:
        return names
    return pc.replace_substring_regex(names, _JOINED_SUFFIX, r"\1\4 \2\5\3\6")


def _of_whole_names(column: Values, is_split: bool) -> dict[str, Values]:
    """Where the table also holds the name split, only some whole names have more to say."""
    names = unescape_cells(column.distinct)
    # `Not Known` and `NA` are no one, but `Testwood, Unknown` has a surname.
    said = pc.not_equal(word_keys(names), "na").fill_null(False)
    texts = pc.if_else(pc.or_(said, pc.match_substring(names, ",")), names, "").to_pylist()
    order: NameOrder = "last first" if last_name_first(texts) else "first last"
    if is_split:
        adds_nothing = pc.match_substring_regex(names, _ADDS_NOTHING).to_pylist()
        texts = ["" if skipped else text for text, skipped in zip(texts, adds_nothing, strict=True)]
    nothing = KEY_SEPARATOR * (len(KEY_PARTS) - 1)
    return _parts(column, [name_key(text, order) if text else nothing for text in texts])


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
