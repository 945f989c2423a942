"""Undecided: the files, headers, formats and values of added tables that await a person."""

from collections.abc import Iterator

from dqmill.report.survey import PRIVATE, Facts, Page, Survey, shortened

_MOST_LISTED = 500


def gather(survey: Survey) -> Facts | None:
    hand = survey.project.data_dir / "hand"
    if not any(hand.glob("*/headers.csv")):
        return None
    # It loads pandas, which the report of other projects does without.
    from dqmill.add import tally, undecided

    if not (questions := undecided(project=survey.project)):
        return None
    listed = [
        {
            "table": question.table,
            "subject": question.subject,
            "why": question.why,
            "suggestion": question.suggestion,
            "rows": question.rows,
            PRIVATE: {"examples": list(map(shortened, question.examples))},
        }
        for question in questions[:_MOST_LISTED]
    ]
    return {"tally": tally(questions), "count": len(questions), "questions": listed}


def pages(facts: Facts) -> Iterator[Page]:
    yield Page("undecided.html", "undecided", "Undecided", facts)
