"""Which given names are known, which stand for each other, and which only look alike."""

import re
from collections import defaultdict
from functools import cache

from dqmill.values.words import standard_spellings

# The list of nicknames has these, which today are different people's names.
_UNRELATED = {("robert", "bill"), ("bill", "robert"), ("bill", "fred"), ("patrick", "peter")}


@cache
def short_forms() -> dict[str, set[str]]:
    """For each known given name, the names that it is short for or that are short for it."""
    import nicknames

    related = defaultdict(set)
    listed = [(name, nickname) for name, _, nickname in nicknames.name_triplets()]
    listed = [pair for pair in listed if pair not in _UNRELATED]
    listed += [(a, b) for a, b in standard_spellings("given_name_abbreviations").items() if a != b]
    for name, nickname in listed:
        related[name].add(nickname)
        related[nickname].add(name)
    return dict(related)


def is_given_name(word: str) -> bool:
    return word.lower() in short_forms()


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
