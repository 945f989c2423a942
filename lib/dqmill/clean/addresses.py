"""United States addresses, split by the usaddress tagger."""

import re

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse_unparsed
from dqmill.clean.text import squeeze

# The start of each of the tagger's labels, and the column that takes it.
_COLUMN_OF = {
    "Recipient": "recipient",
    "BuildingName": "building",
    "LandmarkName": "building",
    "AddressNumber": "street_number",
    "StreetName": "street",
    "SecondStreetName": "street",
    "IntersectionSeparator": "street",
    "CornerOf": "street",
    "Occupancy": "unit",
    "Subaddress": "unit",
    "USPSBox": "po_box",
    "PlaceName": "city",
    "StateName": "state",
    "Zip": "zip_code",
    "CountryName": "country",
}
FIELDS = tuple(dict.fromkeys(_COLUMN_OF.values()))
# The tagger would label a British or Canadian address as if it were American.
_FOREIGN_POSTCODE = re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]\b", re.IGNORECASE)


def parse_addresses(series: pd.Series, *, errors: OnError = "raise") -> pd.DataFrame:
    """A frame with `street_number`, `street`, `unit`, `city`, `state`, `zip_code` and more."""
    distinct = Distinct(series)
    parsed = parse_each(distinct, _parse)
    refuse_unparsed(distinct, missing_places(parsed), "one United States address", errors)
    return distinct.spread_parts(FIELDS, parsed)


def _parse(text: str) -> list[str | None] | None:
    import usaddress

    if _FOREIGN_POSTCODE.search(text):
        return None
    try:
        tagged, _ = usaddress.tag(squeeze(text.replace("\n", ", ")))
    except usaddress.RepeatedLabelError:
        return None
    parts: dict[str, str] = {}
    for label, words in tagged.items():
        column = next((name for start, name in _COLUMN_OF.items() if label.startswith(start)), None)
        if column is None:
            return None
        parts[column] = f"{parts[column]} {words}" if column in parts else words
    if "zip_code" in parts:
        code = re.fullmatch(r"(\d{5})(?:[ -]*(\d{4}))?", parts["zip_code"])
        if not code:
            return None
        parts["zip_code"] = "-".join(filter(None, code.groups()))
    if not parts.keys() & {"street", "po_box", "state", "zip_code"}:
        return None
    return [parts.get(name) for name in FIELDS]
