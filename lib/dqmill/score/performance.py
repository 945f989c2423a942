"""Each publisher's record, month by month."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime

from dqmill.score.formula import FULL_SCORE
from dqmill.score.layout import COLUMNS
from dqmill.score.sheets import Row, Sheet

EVERYONE = "all"
# One mistyped year would otherwise give every publisher centuries of empty rows.
EARLIEST_MONTH = date(1990, 1, 1)


def newest_results(results: Sheet) -> dict[str, Row]:
    """Each source's latest row. Of two with one timestamp, the lower wins."""
    moments: dict[str, datetime] = {}
    for row in results.rows:
        if row["timestamp"] not in moments:
            try:
                moment = datetime.fromisoformat(row["timestamp"])
            except ValueError:
                problem = f"{row['timestamp']!r} is not a time such as 2024-03-31 09:30:00+00:00."
                raise results.error(row, "timestamp", problem) from None
            moments[row["timestamp"]] = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        if not row["score"].isdecimal() or len(row["score"]) > 3:
            raise results.error(row, "score", f"{row['score']!r} is not a score from 0 to 100.")
    in_order = sorted(results.rows, key=lambda row: moments[row["timestamp"]])
    return {row["source_id"]: row for row in in_order}


def performance_rows(
    scored: Collection[tuple[str, date, int]], publishers: list[str], today: date
) -> Iterator[dict[str, str]]:
    """From each file's publisher, day of creation and score: rows from the first month to now."""
    scores: dict[tuple[str, date], list[int]] = defaultdict(list)
    for publisher, created, score in scored:
        for name in (publisher, EVERYONE):
            scores[name, max(created.replace(day=1), EARLIEST_MONTH)].append(score)
    first = min((month for _, month in scores), default=today)
    span = range(first.year * 12 + first.month - 1, today.year * 12 + today.month)
    months = [date(number // 12, number % 12 + 1, 1) for number in span]
    unlisted = sorted({publisher for publisher, _, _ in scored} - set(publishers))
    for publisher in [*dict.fromkeys(publishers), *unlisted, EVERYONE]:
        to_date: Counter[int] = Counter()
        so_far = _figures(to_date)
        for month in months:
            this_month = Counter(scores.get((publisher, month), ()))
            if this_month:
                to_date += this_month
                so_far = _figures(to_date)
            cells = [publisher, month, *_figures(this_month), *so_far]
            yield dict(zip(COLUMNS["performance_file"], map(str, cells), strict=True))


def _figures(files_by_score: Counter[int]) -> tuple[int, int, int]:
    """The number of files, their mean score and the percent at 100. Halves round to even."""
    if not (files := files_by_score.total()):
        return 0, 0, 0
    points = sum(score * count for score, count in files_by_score.items())
    return files, round(points / files), round(100 * files_by_score[FULL_SCORE] / files)
