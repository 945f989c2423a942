"""People's names in parts, whether a table holds them whole or split."""

import re
from collections import defaultdict
from functools import cache

import nicknames
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dqmill.clean import name_words
from dqmill.match.learn.values import Values, compact, fold, words

PARTS = ("given_name", "middle_name", "surname", "suffix", "third_name", "alias")

TITLES = name_words.TITLES | name_words.CREDENTIALS
# One file's "II" is often another's "Jr".
GENERATIONS = {
    word: "Jr" if meaning == "II" else meaning for word, meaning in name_words.GENERATIONS.items()
}
ABBREVIATIONS = {
    "william": "wm", "james": "jas", "charles": "chas", "thomas": "thos", "george": "geo",
    "john": "jno", "robert": "robt", "edward": "edw", "richard": "richd", "samuel": "saml",
}  # fmt: skip
# The list of nicknames has these, which today are different people's names.
UNRELATED = {("robert", "bill"), ("bill", "robert"), ("bill", "fred"), ("patrick", "peter")}
_NOT_NAMES = TITLES | GENERATIONS.keys()
_ALIAS = re.compile(r'["(“]([^")”]*)[")”]')


@cache
def short_forms() -> dict[str, set[str]]:
    """For each known given name, the names that it is short for or that are short for it."""
    related = defaultdict(set)
    listed = [(name, nickname) for name, _, nickname in nicknames.name_triplets()]
    listed = [pair for pair in listed if pair not in UNRELATED]
    for name, nickname in [*listed, *ABBREVIATIONS.items()]:
        related[name].add(nickname)
        related[nickname].add(name)
    return dict(related)


def are_two_names(one: str, other: str) -> bool:
    """Whether two given names that look alike are still not one: Paul and Paula, Mark and Mary."""
    shorter, longer = sorted((one, other), key=len)
    known = short_forms()
    if one[:-1] == other[:-1] and {one[-1], other[-1]} == {"a", "o"}:
        return True
    feminine = longer in (f"{shorter}a", f"{shorter}le") and shorter[-1] not in "aeiouy"
    if feminine and len(shorter) > 3:
        return True
    if shorter.endswith("is") and longer == f"{shorter}e":
        return True
    if {one, other} == {"francis", "frances"}:
        return True
    if one not in known and other not in known:
        # Twins' names often rhyme, and few slips strike the first letter.
        return one[1:] == other[1:] and _sound(one) != _sound(other)
    if one not in known or other not in known or other in known[one]:
        return False
    # Greg is Gregory cut short. Louis and Joseph are whole names, and not Louise and Josephine.
    cut_short = longer.startswith(shorter) and len(shorter) <= min(5, len(longer) - 2)
    return not cut_short and _sound(one) != _sound(other)


@cache
def _sound(name: str) -> str:
    """The same for Stephen and Steven, Catherine and Kathryn, Allan and Allen."""
    name = name.replace("ph", "f").translate(str.maketrans("cvzy", "kfsi", "h"))
    return re.sub(r"(.)\1+", r"\1", re.sub(r"(?<=...)[aeiou]+(?=.)|(?<=n)e$|e(?=i$)", "", name))


def name_parts(columns: dict[str, Values]) -> dict[str, Values]:
    """The parts that one table's name columns give. A part's own column has the last word."""
    parts = _split(columns["full_name"], None) if "full_name" in columns else {}
    for kind in ("given_name", "surname"):
        if kind in columns:
            split = _split(columns[kind], kind)
            parts = split | parts | {kind: split[kind]}
    if "middle_name" in columns:
        parts["middle_name"] = _split(columns["middle_name"], "given_name")["given_name"]
    if "alias" in columns:
        parts["alias"] = columns["alias"].map(compact)
    if "suffix" in columns:
        written = compact(columns["suffix"].distinct).to_pylist()
        generations = pa.array([GENERATIONS.get(suffix) for suffix in written], pa.string())
        parts["suffix"] = columns["suffix"].renamed(generations)
    return parts


def _split(column: Values, holds: str | None) -> dict[str, Values]:
    """Split a column of whole names, or of the one part that it `holds`."""
    if holds and pc.all(pc.utf8_is_alpha(column.distinct)).as_py():
        return {holds: column.map(words)}
    column = column.map(fold)
    aliases = pc.struct_field(pc.extract_regex(column.distinct, r'["(“](?P<a>[^")”]*)[")”]'), 0)
    plain = pc.replace_substring_regex(column.distinct, _ALIAS.pattern, " ")
    plain = pc.replace_substring_regex(plain, r"(\pL)-(\pL)", r"\1\2")
    halves = pc.extract_regex(plain, r"(?s)(?P<before>[^,]*)(?P<after>.*)")
    before, after = (words(half).fill_null("").to_pylist() for half in halves.flatten())
    surname_first = holds is None and _surname_comes_first(before)
    rows = [
        _parts(one.split(), other.split(), holds, surname_first)
        for one, other in zip(before, after, strict=True)
    ]
    arrays = [pa.array([row[part] for row in rows], pa.string()) for part in range(len(PARTS))]
    arrays[-1] = pc.coalesce(compact(aliases), arrays[-1])
    return {
        part: column.renamed(array)
        for part, array in zip(PARTS, arrays, strict=True)
        if part == holds or array.null_count < len(array)
    }


def _parts(
    before: list[str], after: list[str], holds: str | None, surname_first: bool
) -> tuple[str | None, ...]:
    """The `PARTS` of one name, from its words before and after the first comma."""
    suffix = None
    if before == ["na"] and not (holds or after):
        # Na is a surname, but not a whole name.
        return (None,) * len(PARTS)
    if not (_NOT_NAMES.isdisjoint(before) and _NOT_NAMES.isdisjoint(after)):
        suffix = next((GENERATIONS[w] for w in before[1:] + after if w in GENERATIONS), None)
        after = [word for word in after if word not in _NOT_NAMES]
        kept = [word for word in before if word not in _NOT_NAMES]
        # A title that is all there is for a surname, as in "Igor Judge", is the surname.
        needed = 1 if holds or after else 2
        if len(kept) < needed and holds != "given_name" and before and before[-1] in TITLES:
            kept.append(before[-1])
        before = kept
    if holds:
        given, family = (before + after, []) if holds == "given_name" else ([], before)
    elif after:
        given, family = after, before
    elif surname_first:
        given, family = before[1:], before[:1]
    else:
        start = len(before) - 1
        while start > 1 and before[start - 1] in name_words.PARTICLES:
            start -= 1
        given, family = before[:start], before[start:]
    first, middle, *_ = *given, None, None
    third = given[-1] if len(given) > 2 else None
    return first, middle, "".join(family) or None, suffix, third, third


def _surname_comes_first(names: list[str]) -> bool:
    """Whether a column without commas reads "Smith John"."""
    known = short_forms()
    sample = [name.split() for name in names[:: len(names) // 500 + 1] if " " in name]
    first, second = (np.sum([name[place] in known for name in sample]) for place in (0, 1))
    return bool(second > 2 * first + 1)
