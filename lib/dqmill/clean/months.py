"""English month names, and years written with two digits."""

_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    **{name[:3]: number for number, name in enumerate(_NAMES.split(), 1)},
    **{name: number for number, name in enumerate(_NAMES.split(), 1)},
    "sept": 9,
}
MONTH_PATTERN = "|".join(sorted(MONTHS, key=len, reverse=True))

# A fixed cut-off, so that no result depends on the day of the run: 39 is 2039 and 40 is 1940.
LATEST_YEAR = 2039


def full_year(digits: str, latest_year: int = LATEST_YEAR) -> int:
    year = int(digits)
    return latest_year - (latest_year - year) % 100 if len(digits) == 2 else year
