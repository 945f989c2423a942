"""Columns of times of day."""

import re

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse_unparsed
from dqmill.values import fold, iso_time

# Spreadsheets and Access store a time alone as a time on their first day.
_NO_DAY = re.compile(r"^(?:1899-12-3[01]|1900-01-01|12/30/1899|30/12/1899)[ t]")


def parse_times(series: pd.Series, *, errors: OnError = "raise") -> pd.Series:
    """`2:05 pm`, `1405` and `14.05` give `14:05`. Seconds and an offset stay where given."""
    distinct = Distinct(series)
    times = parse_each(distinct, lambda value: iso_time(_NO_DAY.sub("", fold(value))))
    refuse_unparsed(distinct, missing_places(times), "a time of day", errors)
    return distinct.spread(times)
