"""United States addresses, split by the usaddress tagger and a list of postal towns."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from dqmill.values.text import squeeze, words_of
from dqmill.values.words import standard_spellings, word_list

# The start of each of the tagger's labels, and the part that takes it.
_PART_OF = {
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
# In lower case, those that look like nothing else: British, Canadian and ZIP+4.
POSTCODE = r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{5}-\d{4}"
# The tagger would label a British, Canadian or continental address as if it were American.
_FOREIGN_POSTCODE = re.compile(
    r"\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d]\b(?! (?:fl|floor|st|street|ave|avenue)\b)"
    r"|\d[a-z]?, ?\d{4,5} [^\W\d]+(?: (?!st|rd|dr|ln|ct|pl|av)[a-z]{2})?$",
    re.IGNORECASE,
)
_COUNTRY = {"us", "usa", "unitedstates", "unitedstatesofamerica", "america"}
_ZIP_AND_COUNTRY = re.compile(
    r"(?:[ ,]+(?P<zip_code>\d{5}(?:[ -]*\d{4})?))?"
    r"(?:[ ,]+(?P<country>U\.?S\.?(?:A\.?)?|United States(?: of America)?))?[ ,]*$",
    re.IGNORECASE,
)
_QUADRANT = re.compile(
    r"(?P<street>(?:\d+(?:st|nd|rd|th))?[^\d,]+), ?(?P<quadrant>[NS]\.?[EW]\.?)", re.IGNORECASE
)
# The first half of a British postcode, as in `London NW1`.
_POSTAL_DISTRICT = re.compile(r"[a-z]{1,2}\d[a-z\d]?")
_MOST_WORDS_IN_A_PLACE = 4
_SHORTEST_STATE_ABBREVIATION = 3
_TOWN_WORDS = {"st": "saint", "ste": "sainte", "ft": "fort", "mt": "mount"}


class Address(NamedTuple):
    recipient: str | None = None
    building: str | None = None
    street_number: str | None = None
    street: str | None = None
    unit: str | None = None
    po_box: str | None = None
    city: str | None = None
    state: str | None = None
    zip_code: str | None = None
    country: str | None = None


def parse_address(text: str) -> Address | None:
    """None for text that is not one address in the United States."""
    if _FOREIGN_POSTCODE.search(text):
        return None
    text = squeeze(text.replace("\n", ", "))
    parts = _split_at_known_town(text) or _street_with_quadrant(text) or _tag(text)
    if "zip_code" in parts:
        code = re.fullmatch(r"(\d{5})(?:[ -]*(\d{4}))?", parts["zip_code"])
        if not code:
            return None
        parts["zip_code"] = "-".join(filter(None, code.groups()))
    return Address(**parts) if _is_american(text, parts) else None


def _is_american(text: str, parts: dict[str, str]) -> bool:
    for part, known in (("state", _states()), ("country", _COUNTRY)):
        if part in parts and _letters(parts[part]) not in known:
            return False
    if parts.keys() & {"state", "zip_code"}:
        return True
    if not parts.keys() & {"street", "po_box"}:
        return False
    if "country" in parts:
        return True
    last_word = [word for word in words_of(text) if not _POSTAL_DISTRICT.fullmatch(word)][-1:]
    town = _town_key(parts["city"]) if "city" in parts else None
    # The tagger may take a town that it does not expect for a unit. `12 W York` is a street.
    if town or "unit" in parts:
        return (town or "".join(last_word)) not in word_list("foreign_cities") and (
            town is None or town in _towns()
        )
    return True


def _tag(text: str) -> dict[str, str]:
    """The parts by their names in `Address`. Empty where the tagger finds no one address."""
    import usaddress

    try:
        tagged, _ = usaddress.tag(text)
    except usaddress.RepeatedLabelError:
        return {}
    parts: dict[str, str] = {}
    for label, words in tagged.items():
        part = next((name for start, name in _PART_OF.items() if label.startswith(start)), None)
        if part is None:
            return {}
        parts[part] = f"{parts[part]} {words}" if part in parts else words
    return parts


def _split_at_known_town(text: str) -> dict[str, str]:
    """The tagger knows no towns, so it would end a street with the `West` of West Hills."""
    ending = _ZIP_AND_COUNTRY.search(text)
    assert ending
    found = {part: written for part, written in ending.groupdict().items() if written}
    zip_code = found.get("zip_code", "")[:5]
    readings = [
        (zip_code in places, before, town, state)
        for rest, state in _endings(text[: ending.start()])
        if (code := _states().get(_letters(state)))
        for before, town in _endings(rest)
        if code in (places := _towns().get(_town_key(town), ()))
    ]
    # The town that has this ZIP code, or else the one with the longest name.
    for confirmed, before, town, state in sorted(readings, key=lambda reading: not reading[0]):
        parts = _tag(before)
        if parts.keys() & {"city", "state", "zip_code", "country"}:
            continue
        # In `12 Old Hartford Ct` the town and the state are the street.
        complete = confirmed or "unit" in parts or _has_street_type(parts.get("street", ""))
        town_alone = not before and (confirmed or "," in text)
        if town_alone or "po_box" in parts or ("street" in parts and complete):
            return parts | found | {"city": town, "state": state}
    return {}


def _endings(text: str) -> list[tuple[str, str]]:
    """Each way to take a few words off the end without passing a comma, the most words first."""
    starts = [word.start() for word in re.finditer("[^ ,]+", text)][-_MOST_WORDS_IN_A_PLACE:]
    return [(text[:at].rstrip(" ,"), text[at:]) for at in starts if "," not in text[at:]]


def _has_street_type(street: str) -> bool:
    import usaddress

    return any(word in usaddress.STREET_NAMES for word in words_of(street)[1:])


def _street_with_quadrant(text: str) -> dict[str, str]:
    """The tagger would take `Testwood Place, SE` for a town and its state."""
    found = _QUADRANT.fullmatch(text)
    if not found or not _has_street_type(found["street"]):
        return {}
    return {"street": f"{found['street']} {found['quadrant']}"}


def _letters(text: str) -> str:
    return "".join(words_of(text))


def _town_key(town: str) -> str:
    return "".join(_TOWN_WORDS.get(word, word) for word in words_of(town))


@cache
def _states() -> dict[str, str]:
    """The postal code for each spelling. The start of a name, such as `Calif.`, is one."""
    codes = {_letters(name): code for name, code in standard_spellings("us_states").items()}
    return {
        name[:length]: code
        for name, code in codes.items()
        for length in range(_SHORTEST_STATE_ABBREVIATION, len(name))
    } | codes


@cache
def _towns() -> dict[str, set[str]]:
    """The states and ZIP codes in which mail may be addressed to a town of each name."""
    import zipcodes

    places: dict[str, set[str]] = defaultdict(set)
    town_key = cache(_town_key)
    for area in zipcodes.list_all():
        for town in (area["city"], *area["acceptable_cities"]):
            places[town_key(town)].update((area["state"], area["zip_code"]))
    return dict(places)
