"""The ways a time of day can be written, alone or after a date."""

import re

_HALF_DAY = r"(?P<half>[ap])\.? ?m\.?"
_ZONE = r"(?P<zone>z|(?:utc|gmt)?[+-](?:0\d|1[0-4])(?::?[0-5]\d)?|utc|gmt)"
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:[.,]\d{1,9})?))?)?"
    rf" ?(?:{_HALF_DAY}|hrs?\.?|hours)? ?{_ZONE}?",
    re.ASCII,
)
# After a date, only a colon, am or pm shows that a number is a time.
_TIME_START = re.compile(
    rf"(?:,? (?:at |@ ?|- )?|(?<=\d)[t:])(?=\d\d?(?::\d\d|(?:\.\d\d)? ?{_HALF_DAY}))"
)
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}


def split_time(text: str) -> tuple[str, str | None]:
    """Folded text as its date part and its ISO time, where it ends in one."""
    if (start := _TIME_START.search(text)) and (time := iso_time(text[start.end() :])):
        return text[: start.start()], time
    return text, None


def iso_time(text: str) -> str | None:
    found = _TIME.fullmatch(_NAMED_TIMES.get(text, text))
    # `0.25` may be a spreadsheet's fraction of a day.
    if not found or not (found["minute"] or found["half"]) or text.startswith("0."):
        return None
    hour = int(found["hour"])
    if found["half"]:
        if (hour > 12 and found["half"] == "a") or (hour == 0 and found["half"] == "p"):
            return None
        hour = hour % 12 + 12 * (found["half"] == "p") if hour <= 12 else hour
    if hour > 23:
        return None
    seconds = f":{found['second'].replace(',', '.')}" if found["second"] else ""
    return f"{hour:02}:{found['minute'] or '00'}{seconds}{_offset(found['zone'])}"


def _offset(zone: str | None) -> str:
    if zone is None:
        return ""
    signed = zone.lstrip("zutcgm").replace(":", "") or "+00"
    return f"{signed[:3]}:{signed[3:] or '00'}"
