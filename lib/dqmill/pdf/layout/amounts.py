"""Amounts in accounting formats, with the sign at the left of a cell and the digits at its right.

One line seldom shows whose a sign is, so those that stand under one another are judged together.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from dqmill.pdf.layout.lines import levels_of, phrase_of, ruled_apart
from dqmill.pdf.layout.rules import parted
from dqmill.pdf.layout.wording import is_number
from dqmill.pdf.shapes import GUESS, Rule, Sheet, Text
from dqmill.values import currency_of

_DASHES = "-−–"
_AROUND_CURRENCY = f"{_DASHES}( "
_LONGEST_CURRENCY = 4
_CENTS = re.compile(r"\d[.,]\d\d\)?$")
_ENDS_AMOUNT = re.compile(rf"\d{{3}}(?:[.,]\d+)?[){_DASHES}]?|[){_DASHES}]|[CD][Rr]")

_TOUCHING_EM = 0.13
_SPACE_EM = 0.36
_TYPEWRITER_SLACK_EM = 0.02
_FILL_EM = 0.45
_GUTTER_EM = 0.68
_ALIGNED_EM = 1
_CENTS_EM = 1.6


@dataclass
class _Sign:
    """A currency, a minus or both, and the words on either side of it in its cell."""

    line: int
    text: Text
    before: Text | None
    digits: list[Text]

    @property
    def currency(self) -> str:
        return self.text.text.strip(_AROUND_CURRENCY)

    @property
    def is_negative(self) -> bool:
        """As `-£` and `$(` are. `£-` and `- €` may be zero."""
        text = self.text.text
        return "(" in text or (text[0] in _DASHES and bool(self.currency) and " " not in text)

    @property
    def is_symbol(self) -> bool:
        """A code or a dash may be a cell by itself."""
        return self.currency == self.text.text and not self.currency[-1].isalpha()

    @property
    def ends_text(self) -> bool:
        """As in `786,22 €` and `Cost in £`."""
        if not self.before:
            return False
        gap, has_cents = _gap(self.before, self.text), bool(_CENTS.search(self.before.text))
        letter = (self.text.right - self.text.left) / len(self.text.text) / self.text.size
        if has_cents and not self.text.words[0].seam and abs(gap - letter) < _TYPEWRITER_SLACK_EM:
            return True
        return _runs_on(self.before, self.text.words[0]) or (has_cents and gap < _SPACE_EM)

    @property
    def is_crowded(self) -> bool:
        return self.before is not None and _gap(self.before, self.text) < _GUTTER_EM

    @property
    def may_be_parted(self) -> bool:
        """From its digits: by the space before them, or by joining the number before it."""
        gap = _gap(self.text, self.digits[0])
        if gap > (_FILL_EM if self.is_negative else _GUTTER_EM):
            return True
        follows_number = self.before is not None and is_number(self.before.text)
        return self.is_symbol and self.is_crowded and follows_number and not self.ends_text


def with_whole_amounts(sheet: Sheet) -> Sheet:
    """Makes one word of each such amount, so that no gutter can part a number from its sign."""
    if not any(_is_sign(word.text) for word in sheet.words):
        return sheet
    lines = levels_of(sheet.words)
    signs = [sign for n, line in enumerate(lines) for sign in _signs(n, line, sheet.down)]
    zeros = list(_zeros_with_currency_last(signs))
    taken = {word for zero in zeros for word in zero}
    amounts = list(map(_whole, zeros))
    for column in _columns(signs):
        # The column to the left may have had a dash for its zero, or a number for its own sign.
        free = [
            replace(sign, before=None) if sign.before in taken else sign
            for sign in column
            if taken.isdisjoint([*sign.text.words, *sign.digits])
        ]
        for stack, above, below in _stacks(free, lines):
            if confidence := _confidence(stack, above, below, lines, sheet.down):
                for sign in (sign for sign in stack if sign.digits):
                    taken.update(sign.text.words, sign.digits)
                    amounts.append(_whole([*sign.text.words, *sign.digits], confidence))
    for line in lines:
        for words in _with_currency_last([word for word in line if word not in taken]):
            taken.update(words)
            amounts.append(_whole(words))
    return sheet._replace(words=[word for word in sheet.words if word not in taken] + amounts)


def _with_currency_last(line: list[Text]) -> Iterator[list[Text]]:
    """Such as `786,22 €`, where more than a space parts it from its neighbours."""
    starts = [n for n, word in enumerate(line) if not n or not _runs_on(line[n - 1], word)]
    for start, end in pairwise([*starts, len(line)]):
        *number, last = line[start:end]
        if number and currency_of(last.text) and is_number(phrase_of([*number, last]).text):
            yield [*number, last]


def _zeros_with_currency_last(signs: list[_Sign]) -> Iterator[list[Text]]:
    """Such a format leaves room for the cents between a zero's dash and its currency."""
    preceded = [(sign.before, sign) for sign in signs if sign.before and sign.currency]
    last = {sign.text.text for word, sign in preceded if is_number(word.text) and sign.ends_text}
    for word, sign in preceded:
        if word.text in _DASHES and sign.text.text in last and _gap(word, sign.text) < _CENTS_EM:
            yield [word, *sign.text.words]


@lru_cache(4096)
def _is_sign(text: str) -> bool:
    currency = text.strip(_AROUND_CURRENCY)
    if not currency:
        return len(text) == 1
    return len(currency) <= _LONGEST_CURRENCY and currency_of(currency) is not None


def _gap(left: Text, right: Text) -> float:
    return (right.left - left.right) / right.size


def _runs_on(last: Text, word: Text) -> bool:
    return _gap(last, word) < (_TOUCHING_EM if word.seam else _SPACE_EM)


def _signs(number: int, line: list[Text], down: list[Rule]) -> Iterator[_Sign]:
    end = 0
    for start, word in enumerate(line):
        if start < end or not _is_sign(word.text):
            continue
        end = start + 1
        while (
            end < len(line)
            and _runs_on(line[end - 1], line[end])
            and not ruled_apart(line[end - 1], line[end], down)
            and _is_sign("".join(part.text for part in line[start : end + 1]))
        ):
            end += 1
        before = line[start - 1] if start and not ruled_apart(line[start - 1], word, down) else None
        sign = _Sign(number, phrase_of(line[start:end]), before, [])
        for last, following in pairwise(line[end - 1 :]):
            if ruled_apart(last, following, down) or not _goes_on(sign, last, following):
                break
            sign.digits.append(following)
        yield sign


def _goes_on(sign: _Sign, last: Text, word: Text) -> bool:
    if not sign.digits:
        if not sign.currency:
            return sign.text.text != "(" and word.text[0].isdigit() and is_number(word.text)
        return is_number(word.text) or (word.text in _DASHES and sign.currency == sign.text.text)
    if _gap(last, word) < _TOUCHING_EM:
        return not (word.seam and word.text[0].isalpha())
    if word.text in ("CR", "DR"):
        return _gap(last, word) < _GUTTER_EM
    is_currency = not sign.currency and _is_sign(word.text)
    return _runs_on(last, word) and bool(is_currency or _ENDS_AMOUNT.fullmatch(word.text))


def _columns(signs: list[_Sign]) -> Iterator[list[_Sign]]:
    """Signs that share their place across the page, from the left."""
    column: list[_Sign] = []
    right = 0.0
    for sign in sorted(signs, key=lambda sign: sign.text.left):
        if column and sign.text.left >= right:
            yield column
            column = []
        right = max(right, sign.text.right) if column else sign.text.right
        column.append(sign)
    yield column


def _stacks(
    column: list[_Sign], lines: list[list[Text]]
) -> Iterator[tuple[list[_Sign], list[Text], list[Text]]]:
    """Signs with only such amounts between them, and the other words next above and below."""
    led = [sign for sign in column if sign.digits]
    if not led:
        return
    signs = {sign.line: sign for sign in column}

    def others(line: list[Text], sign: _Sign) -> list[Text]:
        left, right = sign.text.left, sign.digits[-1].right
        words = [word for word in line if word.right > left and word.left < right]
        # A number that is not negative may have no sign.
        is_amount = (
            len(words) > 0
            and words[0].left > sign.text.right
            and all(is_number(word.text) or _is_sign(word.text) for word in words)
            and all(_gap(a, b) < _FILL_EM or a.text in _DASHES for a, b in pairwise(words))
        )
        return [] if is_amount else words

    stack: list[_Sign] = []
    above: list[Text] = []
    following = sorted(led, key=lambda sign: -sign.line)
    nearest = following[-1]
    for number, line in enumerate(lines):
        if number in signs:
            stack.append(signs[number])
            nearest = signs[number] if signs[number].digits else nearest
            continue
        while len(following) > 1 and following[-1].line < number:
            following.pop()
        if stack and (below := others(line, nearest)):
            yield stack, above, below
            stack, above = [], []
        if not stack:
            above = others(line, following[-1]) or above
    if stack:
        yield stack, above, []


def _confidence(
    stack: list[_Sign],
    above: list[Text],
    below: list[Text],
    lines: list[list[Text]],
    down: list[Rule],
) -> float:
    """That the signs belong to the numbers on their right. It is 0 if they do not."""
    led = [sign for sign in stack if sign.digits]
    if not any(sign.may_be_parted for sign in led):
        return 0
    trails = any(sign.ends_text and not sign.is_negative for sign in stack)
    # Under `786,22 €`, a `-€` that stands clear is zero.
    if any(sign.is_negative and (sign.is_crowded or not trails) for sign in led):
        return 1
    if sum(sign.ends_text for sign in stack) > len(stack) / 2:
        return 0
    if any(sign.is_symbol and not sign.ends_text for sign in led):
        return 1
    if trails or _are_two_cells(above, led[0]) or _are_two_cells(below, led[-1]):
        return 0
    is_headed = _is_heading(above, led[0])
    is_one_cell = all(sign.digits[0].after_space or _fills_ruled_cell(sign, down) for sign in led)
    if any(sign.currency for sign in led):
        return float(is_headed or is_one_cell or not all(s.currency == s.text.text for s in led))
    if not is_one_cell:
        return 0
    proofs = is_headed, _has_unsigned_numbers(led, lines)
    return 1 if all(proofs) else GUESS if any(proofs) else 0


def _are_two_cells(words: list[Text], sign: _Sign) -> bool:
    """Whether another line has a cell where the sign is, and another where the digits are."""
    if not words:
        return False
    if is_number(words[0].text) and words[0].right < sign.digits[0].left:
        return True
    starts_after = _gap(sign.text, words[0]) > 0 and not _is_heading(words, sign)
    has_gutter = any(_gap(last, word) > _FILL_EM or word.seam for last, word in pairwise(words))
    return has_gutter or (starts_after and words[0].y < sign.text.y)


def _is_heading(words: list[Text], sign: _Sign) -> bool:
    """Whether words are set left, right or centred over the sign and its digits."""
    if not words or is_number(words[0].text):
        return False
    left, right = words[0].left - sign.text.left, words[-1].right - sign.digits[-1].right
    reach = _ALIGNED_EM * sign.text.size
    starts_level = -reach < left and words[0].left < sign.text.right
    return starts_level or min(abs(right), abs(left + right) / 2) < reach


def _fills_ruled_cell(sign: _Sign, down: list[Rule]) -> bool:
    left, right, reach = sign.text.left, sign.digits[-1].right, _ALIGNED_EM * sign.text.size
    y = sign.text.y
    return parted(down, left - reach, left + 1, y) and parted(down, right - 1, right + reach, y)


def _has_unsigned_numbers(signs: list[_Sign], lines: list[list[Text]]) -> bool:
    """A dash on every line is more likely a column of zeros."""
    signed, last = {sign.line for sign in signs}, signs[0].digits[0]
    return any(
        abs(word.right - last.right) < _SPACE_EM * word.size and is_number(word.text)
        for number, line in enumerate(lines)
        if number not in signed
        for word in line
    )


def _whole(words: list[Text], confidence: float = 1.0) -> Text:
    whole = phrase_of(words)
    return replace(whole, words=(), fills_cell=True, confidence=min(confidence, whole.confidence))
