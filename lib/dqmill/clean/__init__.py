"""Cleaners for columns of text. Each works once per distinct value and refuses to guess."""

from typing import TYPE_CHECKING

from dqmill.lazy import on_first_use

if TYPE_CHECKING:
    from dqmill.clean.addresses import parse_addresses
    from dqmill.clean.columns import convert, mark_missing, tidy_text
    from dqmill.clean.corrections import correct, verify
    from dqmill.clean.date_forms import parse_date
    from dqmill.clean.dates import parse_dates, parse_datetimes, parse_periods, split_dates
    from dqmill.clean.headers import map_columns, snake_case_columns
    from dqmill.clean.ids import add_id
    from dqmill.clean.money import parse_money, parse_numbers
    from dqmill.clean.name_grammar import Name
    from dqmill.clean.names import capitalise_names, parse_name, parse_names
    from dqmill.clean.ocr import fix_digits, rejoin_rows, shift_cells
    from dqmill.clean.organisations import parse_organisations
    from dqmill.clean.periods import Period, find_period
    from dqmill.clean.phones import parse_phones
    from dqmill.clean.refusal import RefusedValues
    from dqmill.clean.salaries import parse_currencies, parse_salaries
    from dqmill.clean.suggest import suggest_corrections
    from dqmill.clean.times import parse_times

# Loaded on use: the functions for one value need no pandas, which is slow to import.
_EXPORTS = {
    ".addresses": ["parse_addresses"],
    ".columns": ["convert", "mark_missing", "tidy_text"],
    ".headers": ["map_columns", "snake_case_columns"],
    ".corrections": ["correct", "verify"],
    ".date_forms": ["parse_date"],
    ".dates": ["parse_dates", "parse_datetimes", "parse_periods", "split_dates"],
    ".ids": ["add_id"],
    ".money": ["parse_money", "parse_numbers"],
    ".name_grammar": ["Name"],
    ".names": ["capitalise_names", "parse_name", "parse_names"],
    ".ocr": ["fix_digits", "rejoin_rows", "shift_cells"],
    ".organisations": ["parse_organisations"],
    ".periods": ["Period", "find_period"],
    ".phones": ["parse_phones"],
    ".refusal": ["RefusedValues"],
    ".salaries": ["parse_currencies", "parse_salaries"],
    ".suggest": ["suggest_corrections"],
    ".times": ["parse_times"],
}
__all__ = [
    "Name",
    "Period",
    "RefusedValues",
    "add_id",
    "capitalise_names",
    "convert",
    "correct",
    "find_period",
    "fix_digits",
    "map_columns",
    "mark_missing",
    "parse_addresses",
    "parse_currencies",
    "parse_date",
    "parse_dates",
    "parse_datetimes",
    "parse_money",
    "parse_name",
    "parse_names",
    "parse_numbers",
    "parse_organisations",
    "parse_periods",
    "parse_phones",
    "parse_salaries",
    "parse_times",
    "rejoin_rows",
    "shift_cells",
    "snake_case_columns",
    "split_dates",
    "suggest_corrections",
    "tidy_text",
    "verify",
]
__getattr__ = on_first_use(__name__, _EXPORTS)


def __dir__() -> list[str]:
    return __all__
