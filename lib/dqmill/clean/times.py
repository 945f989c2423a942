"""Columns of times of day."""

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse_unparsed
from dqmill.clean.text import fold
from dqmill.clean.time_forms import iso_time


def parse_times(series: pd.Series, *, errors: OnError = "raise") -> pd.Series:
    """`2:05 pm`, `1405` and `14.05` give `14:05`. Seconds and an offset stay where given."""
    distinct = Distinct(series)
    times = parse_each(distinct, lambda value: iso_time(fold(value)))
    refuse_unparsed(distinct, missing_places(times), "a time of day", errors)
    return distinct.spread(times)
