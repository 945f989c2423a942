"""A score's summary, taken apart into plain reasons whose points add up to what was lost."""

import re
from itertools import accumulate, pairwise

from dqmill.notes import counted
from dqmill.report.survey import PRIVATE, Facts
from dqmill.score import FULL_SCORE

NOT_A_TABLE = "no readable table"
_MISSING = ("it could not be fetched", "there is no such file")
_LOSS = re.compile(
    r"(\d+\.\d) for (?:([\w.-]+) \(([\d,]+)\)|being ([\d,]+ days?) late)"
    r'( in (?:"[^"]*"(?:, )?)+(?: and \d+ more)?)?'
)
_REPAIR = re.compile(r"Best repair: (.+?\))\.")
# For each error: its name as a cause, what it counts, and the words for one and for several.
_REASONS = {
    "title-row": ("rows above the header", "row", "stands|stand", "above the header"),
    "blank-header": ("columns without a name", "column", "has|have", "no name"),
    "duplicate-header": ("repeated column names", "column", "repeats|repeat", "another’s name"),
    "blank-row": ("blank rows", "row", "is|are", "blank"),
    "duplicate-row": ("repeated rows", "row", "repeats|repeat", "an earlier one"),
    "extra-value": ("long rows", "row", "is|are", "longer than the header"),
    "missing-value": ("short rows", "row", "is|are", "shorter than the header"),
    "non-matching-header": ("misnamed columns", "header", "differs|differ", "from the schema’s"),
    "extra-header": ("extra columns", "column", "is|are", "not in the schema"),
    "missing-header": ("missing columns", "column", "is|are", "missing"),
    "type-or-format-error": ("wrong types", "cell", "has|have", "the wrong type or format"),
    "required-constraint": ("empty required cells", "required cell", "is|are", "empty"),
    "unique-constraint": ("repeated keys", "cell", "repeats|repeat", "a value that must be unique"),
    "pattern-constraint": ("broken patterns", "cell", "does|do", "not fit the pattern"),
    "enumerable-constraint": ("values not allowed", "cell", "holds|hold", "no allowed value"),
    "minimum-constraint": ("values too low", "cell", "is|are", "below the minimum"),
    "maximum-constraint": ("values too high", "cell", "is|are", "above the maximum"),
    "minimum-length-constraint": ("values too short", "cell", "is|are", "too short"),
    "maximum-length-constraint": ("values too long", "cell", "is|are", "too long"),
}


def explained(summary: str, score: int) -> Facts:
    """The summary's own words stay private."""
    found, repair = _LOSS.findall(summary), _REPAIR.search(summary)
    points = _shares([float(loss[0]) for loss in found], FULL_SCORE - score)
    losses = [
        {"points": own, **_reason(*loss[1:])} for own, loss in zip(points, found, strict=True)
    ]
    if summary.startswith("Scores 0: "):
        is_missing = summary.removeprefix("Scores 0: ").startswith(_MISSING)
        cause = "could not be fetched" if is_missing else NOT_A_TABLE
        reason = f"It {cause}." if is_missing else f"It holds {cause}."
        losses, repair = [{"points": FULL_SCORE, "cause": cause, "reason": reason}], None
    said = "" if repair or summary == "No errors." else summary
    return {"losses": losses, "repair": repair and repair[1], PRIVATE: {"summary": said}}


def _shares(costs: list[float], lost: int) -> list[int]:
    """Whole points in proportion to the costs, which can come to far more than a file has."""
    total = sum(costs) or 1
    marks = (round(lost * so_far / total) for so_far in accumulate(costs, initial=0))
    return [upper - lower for lower, upper in pairwise(marks)]


def _reason(code: str, count: str, days: str, columns: str) -> Facts:
    if days:
        return {"cause": "published late", "reason": f"It was published {days} late."}
    unknown = (code.replace("-", " "), "finding", "comes|come", f"from the check {code}")
    cause, noun, verbs, rest = _REASONS.get(code, unknown)
    number = int(count.replace(",", ""))
    clause = f"{verbs.split('|')[number != 1]} {rest}"
    if noun in ("column", "header") and columns:
        clause, columns = f"{clause}:{columns.removeprefix(' in')}", ""
    return {"cause": cause, "reason": f"{counted(number, noun)}{columns} {clause}."}
