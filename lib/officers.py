"""The steps that every agency's rosters and complaints share."""

import pandas as pd
from dqmill.clean import add_id, convert, parse_dates, parse_names
from dqmill.match import AtMostOne, ColumnsIndex, JaroWinklerSimilarity, ThresholdMatcher

NAME_PARTS = ["first_name", "middle_name", "last_name"]
SIMILAR_NAMES = {"first_name": JaroWinklerSimilarity(), "last_name": JaroWinklerSimilarity()}


def split_name(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.join(parse_names(frame["name"])[NAME_PARTS]).drop(columns="name")


def finish_roster(roster: pd.DataFrame, agency: str) -> pd.DataFrame:
    return (
        roster.assign(agency=agency)
        .pipe(convert, parse_dates, "birth_date", "hire_date", "left_date", order="MDY")
        .pipe(add_id, "officer_id", ["agency", "badge"])
    )


def finish_complaints(complaints: pd.DataFrame, agency: str) -> pd.DataFrame:
    return (
        complaints.assign(agency=agency, officer_as_written=complaints["name"])
        .pipe(split_name)
        .pipe(convert, parse_dates, "received_date", order="MDY")
        .pipe(add_id, "allegation_id", ["agency", "case_number"])
    )


def complaint_matcher(complaints: pd.DataFrame, roster: pd.DataFrame) -> ThresholdMatcher:
    """Names must be alike, and a badge number, where the complaint gives one, must agree."""
    return ThresholdMatcher(
        ColumnsIndex("first_name"),
        SIMILAR_NAMES,
        complaints.set_index("allegation_id"),
        roster.set_index("officer_id"),
        filters=[AtMostOne("badge")] if "badge" in complaints else [],
        links="many-to-one",
    )
