"""What programs and people write where a value is lost, as patterns that any engine can run."""

from dqmill.values.missing import PLACEHOLDERS

# The one error that a suite reads as a blank, and so hides from a pattern.
NOT_AVAILABLE = "#N/A"
SPREADSHEET_ERROR = rf"^ *(#[A-Z][A-Z/0_]+[!?]|{NOT_AVAILABLE}|###+|Err:5\d\d) *$"

# Month, day and year at which the calendars of programs begin or end.
_EDGES = [
    ("0?[01]|jan[a-z]*", "0?[01]", "000[01]|1753|190[014]|1970", "00|70"),
    ("12|dec[a-z]*", "3[01]", "1899|1969|2099|2999|9999", "99"),
]


def _spellings(month: str, day: str, year: str, short_year: str) -> str:
    gap = "[-/., ]+"
    either_order = f"(({day}){gap}({month})|({month}){gap}({day}))"
    compact = f"({month})({day})".replace("0?", "0")
    return (
        f"({year})({gap}({month}){gap}({day})|{compact})|{either_order}{gap}({year}|{short_year})"
    )


FILLER_DATE = rf"(?i)^ *({'|'.join(_spellings(*edge) for edge in _EDGES)})([ T]+\d\d?:.*)? *$"
_WORDS = "|".join(sorted(PLACEHOLDERS)).replace(" ", "[ ./_-]")
PLACEHOLDER = rf"(?i)^[ (<\[]*({_WORDS}|[-–—.*?_]+)[ .)>\]]*$"
