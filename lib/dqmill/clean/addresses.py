"""United States addresses, split by the usaddress tagger."""

import re

import pandas as pd
from dqmill.clean.distinct import Distinct
from dqmill.clean.refusal import OnError, missing_places, parse_each, refuse_unparsed
from dqmill.clean.text import words_of
from dqmill.values import squeeze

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
# The tagger would label a British, Canadian or continental address as if it were American.
_FOREIGN_POSTCODE = re.compile(
    r"\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]\b(?! (?:fl|floor|st|street|ave|avenue)\b)"
    r"|\d[a-z]?, ?\d{4,5} [^\W\d]+(?: (?!st|rd|dr|ln|ct|pl|av)[a-z]{2})?$",
    re.IGNORECASE,
)
_STATE_CODES = (
    "al ak az ar ca co ct de dc fl ga hi id il in ia ks ky la me md ma mi mn ms mo mt ne nv nh nj "
    "nm ny nc nd oh ok or pa ri sc sd tn tx ut vt va wa wv wi wy as gu mp pr vi aa ae ap "
    "fla penna wva nmex ndak sdak kans nebr wisc"
)
_STATE_NAMES = (
    "alabama alaska arizona arkansas california colorado connecticut delaware florida georgia "
    "hawaii idaho illinois indiana iowa kansas kentucky louisiana maine maryland massachusetts "
    "michigan minnesota mississippi missouri montana nebraska nevada newhampshire newjersey "
    "newmexico newyork northcarolina northdakota ohio oklahoma oregon pennsylvania rhodeisland "
    "southcarolina southdakota tennessee texas utah vermont virginia washington westvirginia "
    "wisconsin wyoming districtofcolumbia americansamoa guam northernmarianaislands puertorico "
    "virginislands usvirginislands"
)
# The start of a name, such as `Calif.`, is the usual abbreviation.
_STATES = {name[:n] for name in _STATE_NAMES.split() for n in range(3, len(name) + 1)}
_STATES.update(_STATE_CODES.split())
_COUNTRY = {"us", "usa", "unitedstates", "unitedstatesofamerica", "america"}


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
    for column, known in (("state", _STATES), ("country", _COUNTRY)):
        if column in parts and "".join(words_of(parts[column])) not in known:
            return None
    if "zip_code" in parts:
        code = re.fullmatch(r"(\d{5})(?:[ -]*(\d{4}))?", parts["zip_code"])
        if not code:
            return None
        parts["zip_code"] = "-".join(filter(None, code.groups()))
    if not parts.keys() & {"street", "po_box", "state", "zip_code"}:
        return None
    return [parts.get(name) for name in FIELDS]
