"""The steps that every agency's rosters and complaints share."""

import pandas as pd
from dqmill.clean import add_id, convert, parse_dates, parse_names

NAME_PARTS = ["first_name", "middle_name", "last_name"]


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
