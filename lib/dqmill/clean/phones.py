"""Telephone numbers in their international form."""

import re

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse_unparsed
from dqmill.core import DqError
from dqmill.values import squeeze

# A number that has been through a column of floats. Abroad, one more digit may still be valid.
_AS_FLOAT = re.compile(r"(?<=\d{7})\.0$")


def parse_phones(
    series: pd.Series, region: str | None = None, *, errors: OnError = "raise"
) -> pd.Series:
    """`(202) 224-3441` gives `+12022243441`, and an extension follows as ` x12`.

    `region` is the country, such as "US" or "GB", of numbers written without a `+`.
    """
    import phonenumbers

    region = str(region).upper() if region else None
    if region and region not in phonenumbers.SUPPORTED_REGIONS:
        raise DqError(f'region must be a country\'s two-letter code, such as "GB", not {region!r}.')

    def parse(text: str) -> str | None:
        try:
            number = phonenumbers.parse(_AS_FLOAT.sub("", squeeze(text)), region)
        except phonenumbers.NumberParseException:
            return None
        # The library would drop a second number, and dial the letters of a remark.
        if re.search(r"[/\\] *x", text) or phonenumbers.is_alpha_number(text):
            return None
        if number.extension and not re.search("[x#]", text, re.IGNORECASE):
            return None  # It takes what follows a comma or a semicolon for an extension.
        if not phonenumbers.is_valid_number(number):
            return None
        international = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
        return f"{international} x{number.extension}" if number.extension else international

    def hint(text: str) -> str | None:
        return None if region or "+" in text else 'pass its country, such as region="US"'

    distinct = Distinct(series)
    numbers = parse_each(distinct, parse)
    refuse_unparsed(distinct, missing_places(numbers), "a phone number", errors, hint)
    return distinct.spread(numbers)
