"""Bank accounts and payment cards, which their check digits tell from other codes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from dqmill.values.phones import is_phone_region

_IBAN = r"[a-z]{2}\d\d(?:[ -]?[a-z\d]{4}){2,7}(?:[ -]?[a-z\d]{1,3})?"
_CARD = r"(?:4\d|5[1-5])\d\d(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5}"
# For both Python and RE2.
ACCOUNT_SHAPE = rf"(?i)\b({_IBAN}|{_CARD})\b"
_HASH = re.compile(r"(?i)[a-f]{2}[\d-]+[a-f][a-f\d-]*")
_SHORTEST_IBAN, _FEWEST_DIGITS = 15, 8


def holding_accounts(cells: Iterable[str]) -> set[str]:
    """The cells with an IBAN or a card's number in them.

    One code in 97 passes for an IBAN by chance, and one in ten for a card. So most that begin
    alike must pass, and a card's number must be in groups or have another beside it.
    """
    passed, failed = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for cell in cells:
        for found in _candidates(cell):
            if found[0].isdigit():
                series = "card" if found.isdigit() else "card in groups"
                is_valid = _is_card(found)
            else:
                series, is_valid = found[:2], _is_iban(found)
            (passed if is_valid else failed)[series].add(cell)
    return {
        cell
        for series, own in passed.items()
        if len(own) >= len(failed[series]) and (series != "card" or len(own) > 1)
        for cell in own
    }


def _candidates(cell: str) -> Iterator[str]:
    for found in re.findall(ACCOUNT_SHAPE, cell, re.ASCII):
        if sum(map(str.isdigit, found)) >= _FEWEST_DIGITS and not _HASH.fullmatch(found):
            yield found.upper()


def _is_iban(text: str) -> bool:
    """Short words after it look like more of its groups."""
    groups = re.split("[ -]", text)
    while len(code := "".join(groups)) >= _SHORTEST_IBAN:
        if int("".join(str(int(char, 36)) for char in code[4:] + code[:4])) % 97 == 1:
            return is_phone_region(code[:2])
        groups.pop()
    return False


def _is_card(text: str) -> bool:
    digits = [int(char) for char in reversed(text) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
