"""What any table must be, with no schema. Codes and ways of counting are goodtables'."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from dqmill.rules.expressions import column, raggedness, repeats_earlier
from dqmill.rules.rule import Facts, Fault, Header, Judgement, Layout, Rule
from dqmill.tables import titles_among

DUPLICATE_ROW = "duplicate-row"


def structure_rules(header: Header, *, whole: bool, copies_warn: bool) -> list[Rule]:
    """All of them, or else only those that tell when other rules would see the wrong cells."""
    blank_header, duplicate_header, blank_row, short_row, long_row, *of_cells = _LINE_RULES
    if not whole:
        needed = [duplicate_header, replace(blank_row, warn_only=True), short_row, long_row]
        return [*(replace(rule, quiet=True) for rule in needed), *of_cells]
    cells = tuple(map(column, header.names))
    duplicate_row = Rule(
        DUPLICATE_ROW,
        "no row may repeat an earlier one",
        advice="Remove the copies, or add a column that tells them apart.",
        fails=repeats_earlier([*cells, raggedness()]),
        key=cells,
        warn_only=copies_warn,
    )
    return [blank_header, duplicate_header, blank_row, duplicate_row, *_LINE_RULES[3:]]


def line_rule(
    name: str, expected: str, advice: str, faults: Callable[[Layout], Iterable[Fault]]
) -> Rule:
    """A rule that is decided by the header or by the reader's notes."""
    sound = Judgement()

    def judge(facts: Facts) -> Judgement:
        found = list(faults(facts.layout))
        return Judgement(False, faults=found) if found else sound

    return Rule(name, expected, advice=advice, judge=judge)


def _blank_headers(layout: Layout) -> Iterator[Fault]:
    written = layout.header.written
    if titles := titles_among([*layout.noted("title"), *layout.noted("joined_header")]):
        # Other programs take the first line for the header, and find it blank but for the title.
        top = titles[0].cells if titles[0].line == 1 else ()
        blanks = [i for i in range(len(written)) if i >= len(top) or not top[i].strip()] or [0]
        title = next((cell for cell in titles[0].cells if cell.strip()), "")
        value = f"{title} (a title; the header is on line {layout.header_line})"
        yield Fault(1, None, value, blanks[0] + 1, len(blanks))
    for number, name in enumerate(written, 1):
        if not name.strip():
            yield Fault(layout.header_line, column_number=number)


def _duplicate_headers(layout: Layout) -> Iterator[Fault]:
    names = zip(layout.header.written, layout.header.names, strict=True)
    for number, (written, distinct) in enumerate(names, 1):
        if written.strip() and written.strip() != distinct:
            yield Fault(layout.header_line, written, written, number)


def _short_rows(layout: Layout) -> Iterator[Fault]:
    names = layout.header.written
    for note in layout.noted("short_row"):
        if (count := len(note.cells)) < len(names):
            yield Fault(note.line, names[count] or None, None, count + 1, len(names) - count)


def _long_rows(layout: Layout) -> Iterator[Fault]:
    width, notes = len(layout.header.names), layout.noted("long_row")
    # Some programs end every row with a separator, which the first row shows.
    usual = len(notes[0].cells) if notes and notes[0].line == layout.first_line else width
    for note in notes:
        extra = note.cells[width:]
        if any(extra) or len(note.cells) > usual:
            yield Fault(note.line, None, ", ".join(extra), width + 1, len(extra))


def _noted(kind: str) -> Callable[[Layout], Iterable[Fault]]:
    return lambda layout: [Fault(note.line) for note in layout.noted(kind)]


_LINE_RULES = [
    line_rule(
        "blank-header",
        "the first line must name every column",
        "Name the column or remove it, and remove any title above the header.",
        _blank_headers,
    ),
    line_rule(
        "duplicate-header",
        "no two columns may have one name",
        "Rename one of them.",
        _duplicate_headers,
    ),
    line_rule("blank-row", "no row may be blank", "Remove these rows.", _noted("blank_row")),
    line_rule(
        "missing-value",
        "no row may have fewer cells than the header",
        "Look for a lost separator or a line break outside quotes.",
        _short_rows,
    ),
    line_rule(
        "extra-value",
        "no row may have more cells than the header",
        "Look for a separator in a cell that is not quoted.",
        _long_rows,
    ),
    replace(
        line_rule(
            "source-error",
            "quotes must enclose whole cells",
            'Quote the whole cell, and double each quote inside it: "a ""b"" c".',
            _noted("bad_quote"),
        ),
        warn_only=True,
        quiet=True,
    ),
    replace(
        line_rule(
            "source-error",
            "each formula must have a saved result",
            "Open the workbook in a spreadsheet program and save it: these cells read as blank.",
            _noted("no_result"),
        ),
        quiet=True,
    ),
]
