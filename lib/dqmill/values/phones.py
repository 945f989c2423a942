"""Telephone numbers in their international form."""

import re

from dqmill.values.text import squeeze

# Written as nothing else is: with a country's prefix, or in the American or British groups.
PHONE = r"(\+\d[\d ().-]{7,}|\(?\d{3}\)?[ .-]+\d{3}[ .-]\d{4}|0\d{2,4} \d{3,4} ?\d{3,4})"
# A number that has been through a column of floats. Abroad, one more digit may still be valid.
_AS_FLOAT = re.compile(r"(?<=\d{7})\.0$")


def is_phone_region(region: str) -> bool:
    import phonenumbers

    return region in phonenumbers.SUPPORTED_REGIONS


def parse_phone(text: str, region: str | None = None) -> str | None:
    """None unless the text is one number that can exist. `region` is for those without a `+`."""
    import phonenumbers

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
