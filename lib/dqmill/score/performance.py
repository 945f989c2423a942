"""Each publisher's record, month by month."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date

from dqmill.portal import COLUMNS, EVERYONE
from dqmill.score.formula import FULL_SCORE

# One mistyped year would otherwise give every publisher centuries of empty rows.
EARLIEST_MONTH = date(1990, 1, 1)


def performance_rows(
    scored: Collection[tuple[str, date, int]], publishers: list[str], today: date
) -> Iterator[dict[str, str]]:
    """From each file's publisher, day of creation and score: rows from the first month to now."""
    scores: dict[tuple[str, date], list[int]] = defaultdict(list)
    for publisher, created, score in scored:
        # A file that is dated ahead exists already, and has to count somewhere.
        month = max(min(created, today).replace(day=1), EARLIEST_MONTH)
        for name in {publisher, EVERYONE}:
            scores[name, month].append(score)
    first = min((month for _, month in scores), default=today)
    span = range(first.year * 12 + first.month - 1, today.year * 12 + today.month)
    months = [date(number // 12, number % 12 + 1, 1) for number in span]
    labels = [(month, month.isoformat()) for month in months]
    names = dict.fromkeys([*publishers, *sorted({publisher for publisher, _, _ in scored})])
    nothing = _figures(Counter())
    for publisher in [*(name for name in names if name != EVERYONE), EVERYONE]:
        to_date: Counter[int] = Counter()
        so_far = nothing
        for month, label in labels:
            own = nothing
            if (publisher, month) in scores:
                to_date += (this_month := Counter(scores[publisher, month]))
                own, so_far = _figures(this_month), _figures(to_date)
            cells = (publisher, label, *own, *so_far)
            yield dict(zip(COLUMNS["performance_file"], cells, strict=True))


def _figures(files_by_score: Counter[int]) -> tuple[str, ...]:
    """The number of files, their mean score and the percent at 100. Halves round to even."""
    if not (files := files_by_score.total()):
        return "0", "0", "0"
    points = sum(score * count for score, count in files_by_score.items())
    valid = 100 * files_by_score[FULL_SCORE]
    return str(files), str(round(points / files)), str(round(valid / files))
