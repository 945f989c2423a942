"""The names of rules and metrics in plain words."""

import re

_PREFIX = re.compile(r"^expect_(column_|table_)?|^rule_")
_PLAINER = {
    "values to not be null": "no blanks",
    "values to be between": "range",
    "values to be in set": "allowed values",
    "values to be unique": "no repeats",
    "values to match regex": "pattern",
    "values to match strftime format": "date format",
    "pair values a to be greater than b": "order",
    "columns to match ordered list": "column names and order",
    "required constraint": "required cells",
    "unique constraint": "unique values",
    "enumerable constraint": "allowed values",
    "type or format error": "type and format",
    "count(*)": "rows",
    "num_records": "filled cells",
    "percent_null": "percent blank",
    "num_zero": "zeros",
    "num_unique": "distinct values",
    "std_dev": "standard deviation",
    "top": "commonest value",
    "top_freq": "count of the commonest value",
    "avg_str_len": "mean length",
    "missing header": "columns present",
    "columns-swapped": "two columns swapped",
    "segment-vanished": "a segment vanished from",
    "segment-appeared": "a segment appeared in",
    "segment-renamed": "a segment was renamed in",
    "segment-rows": "the rows of a segment of",
    "segment-zero": "a sum fell to nothing in a segment of",
    "segment-level": "a sum jumped in a segment of",
    "total-fell": "a running total fell",
}


def rule_label(rule: str) -> str:
    words = re.sub("[_-]", " ", _PREFIX.sub("", rule))
    return _PLAINER.get(words) or re.sub(" (to be between|to equal|constraint)$", "", words)


def metric_label(metric: str) -> str:
    return _PLAINER.get(metric, metric)
