"""The ways a time of day can be written, alone or after a date."""

import re

from dqmill.values.text import fold

_HALF_DAY = r"(?P<half>[ap])(?:\.? ?m\.?)?"
_ZONE = r"(?P<zone>z|(?:utc|gmt)?[+-](?:0\d|1[0-4])(?::?[0-5]\d)?|utc|gmt)"
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?:(?:[:.]| ?h ?)?(?P<minute>[0-5]\d)"
    r"(?:(?:[:.]|(?<=\d{4}))(?P<second>[0-5]\d)(?:(?:[.,]|:(?=\d{3}(?!\d)))(?P<part>\d{1,9}))?)?)?"
    rf" ?(?:{_HALF_DAY}|(?P<unit>h|uhr)|hrs?\.?|hours)? ?{_ZONE}?"
    # Java and JavaScript name the zone after its offset.
    r"(?(zone)(?:\[[a-z/-]+\]| \([a-z ]+\))?)",
    re.ASCII,
)
# After a date, a time shows by its colon, am or pm, or else by following a whole numeric date.
_TIME_START = re.compile(
    r"(?P<gap>,? (?:at |à |um |@ ?|- )?|(?<=\d)[t:])"
    r"(?=\d\d?(?:[:h]\d\d|(?:\.\d+){0,3} ?(?:[ap]\.? ?m|uhr)))"
)
_AFTER_DATE = re.compile(
    r"(?:\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|\d{4}-\d\d-\d\d)(?P<gap>[ t]|-(?=\d\d\.\d\d\.\d\d))"
    r"(?=\d\d?\.\d\d|\d{4})"
)
_COMPACT = re.compile(r"(?:19|20)\d{6}(?P<gap>t|(?=\d{6}$))")
_NAMED_TIME = re.compile(r"(?:12(?:[:.]00)? ?)?(?:(noon|midday)|midnight)")
# Spreadsheets and Access store a time alone as a time on their first day.
_NO_DAY = re.compile(r"^(?:1899-12-3[01]|1900-01-01|12/30/1899|30/12/1899)[ t]")


def parse_time(text: str) -> str | None:
    """One time of day as ISO text, with seconds and an offset where they are given."""
    return _iso_time(_NO_DAY.sub("", fold(text)))


def split_time(text: str) -> tuple[str, str | None]:
    """Folded text as its date part and its ISO time, where it ends in one."""
    start = _TIME_START.search(text) or _AFTER_DATE.match(text) or _COMPACT.match(text)
    if start and (time := _iso_time(text[start.end() :], after_t=start["gap"] == "t")):
        return text[: start.start("gap")], time
    return text, None


def _iso_time(text: str, *, after_t: bool = False) -> str | None:
    if named := _NAMED_TIME.fullmatch(text):
        return "12:00" if named[1] else "00:00"
    found = _TIME.fullmatch(text)
    # `0.25` may be a spreadsheet's fraction of a day.
    if not found or not any(found.group("minute", "half", "unit")) or text.startswith("0."):
        return None
    hour, half, zone = int(found["hour"]), found["half"], found["zone"]
    # `9:00-10:30` is from nine to half past ten, and no offset.
    if (
        zone
        and zone[0] == "-"
        and not (after_t or found["second"] or re.search(r":\d\d -\d{4}$", text))
    ):
        return None
    if half:
        if (hour > 12 and half == "a") or (hour == 0 and half == "p"):
            return None
        hour = hour % 12 + 12 * (half == "p") if hour <= 12 else hour
    clock = f"{hour:02}:{found['minute'] or '00'}"
    clock += f":{found['second']}" if found["second"] else ""
    clock += f".{found['part']}" if found["part"] else ""
    return clock + _offset(zone) if hour < 24 or clock in ("24:00", "24:00:00") else None


def _offset(zone: str | None) -> str:
    if zone is None:
        return ""
    signed = zone.lstrip("zutcgm").replace(":", "") or "+00"
    return f"{signed[:3]}:{signed[3:] or '00'}"
