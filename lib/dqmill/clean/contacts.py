"""Columns that say who someone is and how to reach them: names, addresses and phones."""

from functools import partial

import pandas as pd
from dqmill import values
from dqmill.clean.batchwise import also_in_batches, by_sample
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import OnError, missing_places, parse_each, parse_parts, refuse_unparsed
from dqmill.clean.text import quoted
from dqmill.core import DqError, check_choice
from dqmill.values import LONGEST_VALUE, NAME_ORDERS, Address, Name, NameOrder, Organisation


@also_in_batches(by_sample(values.name_sample_step))
def parse_names(
    series: pd.Series, order: NameOrder | None = None, *, errors: OnError = "raise"
) -> pd.DataFrame:
    """A frame with the columns of `Name`. `order` is that of names written without a comma.

    Unless it is stated it is "first last", and a column that looks otherwise is refused.
    """
    check_choice("order", order, (None, *NAME_ORDERS))
    distinct = Distinct.of(series)
    if order is None and (
        example := values.last_name_first(distinct.sample(values.name_sample_step))
    ):
        raise DqError(
            f"Names such as {quoted(example)} seem to have the last name first.",
            file=distinct.file,
            column=distinct.column,
            advice='Pass order="last first", or else order="first last".',
        )
    parse = partial(values.parse_name, order=order or "first last")
    names, missing = parse_parts(distinct, parse, Name._fields)

    def hint(value: str) -> str | None:
        fits = order is None and values.parse_name(value, "last first")
        return 'pass order="last first" if the last name comes first' if fits else None

    refuse_unparsed(distinct, missing, "one person's name", errors, hint)
    return names


def parse_name(text: str, order: NameOrder = "first last") -> Name | None:
    """One name's parts, or None for text that is not one person's name."""
    check_choice("order", order, NAME_ORDERS)
    readable = isinstance(text, str) and len(text) <= LONGEST_VALUE
    return values.parse_name(text, order) if readable else None


@also_in_batches()
def capitalise_names(series: pd.Series) -> pd.Series:
    """For parts of names that have their own column: `MCDONALD` gives `McDonald`."""
    return Distinct.of(series).map(values.capitalise_name)


@also_in_batches()
def parse_organisations(series: pd.Series, *, errors: OnError = "raise") -> pd.DataFrame:
    """The name as written, its standard legal form, and a key for comparing names.

    `The A.B.C. Company Limited` and `ABC Co. Ltd` have the form `Ltd` and the key `abc co`.
    """
    distinct = Distinct.of(series)
    parts, missing = parse_parts(distinct, values.parse_organisation, Organisation._fields)
    refuse_unparsed(distinct, missing, "an organisation's name", errors)
    return parts


@also_in_batches()
def parse_addresses(series: pd.Series, *, errors: OnError = "raise") -> pd.DataFrame:
    """A frame with `street_number`, `street`, `unit`, `city`, `state`, `zip_code` and more."""
    distinct = Distinct.of(series)
    parts, missing = parse_parts(distinct, values.parse_address, Address._fields)
    refuse_unparsed(distinct, missing, "one United States address", errors)
    return parts


@also_in_batches()
def parse_phones(
    series: pd.Series, region: str | None = None, *, errors: OnError = "raise"
) -> pd.Series:
    """`(202) 224-3441` gives `+12022243441`, and an extension follows as ` x12`.

    `region` is the country, such as "US" or "GB", of numbers written without a `+`.
    """
    region = str(region).upper() if region else None
    if region and not values.is_phone_region(region):
        raise DqError(f'region must be a country\'s two-letter code, such as "GB", not {region!r}.')

    def hint(text: str) -> str | None:
        return None if region or "+" in text else 'pass its country, such as region="US"'

    distinct = Distinct.of(series)
    numbers = parse_each(distinct, lambda text: values.parse_phone(text, region))
    refuse_unparsed(distinct, missing_places(numbers), "a phone number", errors, hint)
    return distinct.spread(numbers)
