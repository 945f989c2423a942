"""Working out how a text file separates and quotes its cells."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, islice

from dqmill.tables.errors import AmbiguousFileError, UnreadableFileError, argument
from dqmill.tables.header import find_header
from dqmill.tables.lines import Line
from dqmill.tables.options import NO_SEPARATOR, Options

# The verbatim mark says that every line below the first is a row, whatever it looks like. `write`
# leaves it on the rare table that would otherwise read back differently, such as one whose last row
# is a total. It is plain CSV to other programs: a byte-order mark, then a header with every name
# quoted and a bare line feed, above rows that are quoted only where they must be.
_NAME = r'"(?>(?:[^"]|"")+)"'
_HEADER = re.compile(rf"{_NAME}(?:([,\t]){_NAME})*\n")
_NEEDLESS_QUOTES = re.compile(r'(?<![^,\t\n])"[^",\t\r\n]+"(?![^,\t\n])')


def marked_separator(sample: str) -> str | None:
    """The separator, if the text that follows a byte-order mark completes the mark."""
    header = _HEADER.match(sample)
    if not header or _NEEDLESS_QUOTES.search(sample, header.end()):
        return None
    separator = header[1] or ","
    records = list(islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), 10))
    whole = records if sample.endswith("\n") else records[:-1]
    return separator if len({len(record) for record in whole}) <= 1 else None


SEPARATORS = ",;\t|"
_RARE_SEPARATORS = "^~"
_SAMPLE_LINES = 120
_HINT = re.compile(rb'"?sep=([ -~\t])"?[,;]*(?:\r\n?|\n)', re.IGNORECASE)
_QUOTED = re.compile(r'"(?<![^,;\t|\r\n ]")(?>(?:[^"]++|"")*)"')
_SINGLE_QUOTED = re.compile(r"(?:^|[,;\t|])'[^']*'(?:$|[,;\t|])")
_LINE_END = re.compile(r"\r\n?|\n")
_ESCAPE = re.compile(rb'\\(["\\])')
_PUNCTUATION = re.compile(r"[,;] |(?<=\d),(?=\d)")


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    quote: str = '"'

    def __post_init__(self) -> None:
        if self.separator == self.quote:
            raise UnreadableFileError(f"{self.quote!r} cannot be both the separator and the quote.")


def take_hint(chunk: bytes) -> tuple[str | None, bytes]:
    """The separator that a first line such as `sep=;` names for Excel, and the text after it."""
    hint = _HINT.match(chunk)
    return (hint[1].decode(), chunk[hint.end() :]) if hint else (None, chunk)


def guess_dialect(sample: str, options: Options, hint: str | None) -> Dialect:
    quote = _guess_quote(sample) if options.quote is None else options.quote
    if separator := options.separator or hint:
        return Dialect(separator, quote)
    if not any(mark in sample for mark in SEPARATORS[1:]) and "," in _LINE_END.split(sample, 1)[0]:
        return Dialect(",", quote)
    if quote and quote in sample:
        sample = re.sub(_QUOTED.pattern.replace('"', re.escape(quote)), "text", sample)
    start = min(options.header_lines[0], len(sample))
    lines = _LINE_END.split(sample, _SAMPLE_LINES + start)[:-1] or [sample]
    if start:
        lines = lines[start - 1 :] or lines
    return Dialect(_guess_separator(lines, options), quote)


def escapes_with_backslash(sample: str, dialect: Dialect) -> bool:
    """Whether the rows are more even if `\\"` is a quote within a cell, and not the cell's end."""
    if dialect.quote != '"' or '\\"' not in sample:
        return False

    def even_rows(text: str) -> int:
        records = csv.reader(io.StringIO(text, newline=""), delimiter=dialect.separator)
        widths = Counter(len(record) for record in records if record)
        return max(widths.values()) - widths.total()

    return even_rows(with_doubled_quotes(sample.encode(), dialect).decode()) > even_rows(sample)


def with_doubled_quotes(chunk: bytes, dialect: Dialect) -> bytes:
    def doubled(cell: re.Match[bytes]) -> bytes:
        return _ESCAPE.sub(lambda escape: escape[1].replace(b'"', b'""'), cell[0])

    borders = re.escape(dialect.separator.encode()) + rb"\r\n"
    cell = rb'(?<![^%b])"(?:[^"\\]++|\\.)*+"(?![^%b])' % (borders, borders)
    return re.sub(cell, doubled, chunk) if b"\\" in chunk else chunk


def _guess_quote(sample: str) -> str:
    if "'" not in sample:
        return '"'
    lines = [line for line in _LINE_END.split(sample, 20)[:-1] if line]
    single = lines and all(_SINGLE_QUOTED.search(line) and line[0] != '"' for line in lines)
    return "'" if single else '"'


def _guess_separator(lines: list[str], options: Options) -> str:
    filled = [line for line in lines if line.strip()]
    counts = {mark: [line.count(mark) for line in filled] for mark in SEPARATORS}
    counts = {mark: found for mark, found in counts.items() if any(found)}
    if not counts:
        even = (
            mark for mark in _RARE_SEPARATORS if len({line.count(mark) for line in filled}) == 1
        )
        return next((mark for mark in even if len(filled) > 1 and mark in filled[0]), ",")
    separator = _likeliest(counts, filled) if len(counts) > 1 else next(iter(counts))
    if counts[separator][0] or not options.has_header:
        return separator
    # The first line is either a title, or the header of a single column.
    rows = [Line(n, line.split(separator)) for n, line in enumerate(lines, 1) if line.strip()]
    if not options.header and find_header([row for row in rows if row.filled] or rows[:1]):
        return separator
    only_prose = all(line.count(",") == line.count(", ") for line in filled)
    return NO_SEPARATOR if only_prose else ","


def _likeliest(counts: dict[str, list[int]], lines: list[str]) -> str:
    """Narrow the marks down: by reach, by the header, by regularity, then by their looks."""
    usual = {mark: Counter(filter(None, found)).most_common(1)[0] for mark, found in counts.items()}
    reach = {mark: sum(map(bool, found)) for mark, found in counts.items()}
    marks = [mark for mark in counts if 2 * reach[mark] >= max(reach.values())]

    def misses_header(mark: str) -> bool:
        above = _start_of_longest_run(counts[mark]) - 1
        return above >= 0 and any(
            counts[rival][above] >= max(1, usual[rival][0] - 1) and counts[rival][above + 1]
            for rival in marks
        )

    marks = [mark for mark in marks if not misses_header(mark)] or marks
    regular = max(usual[mark][1] for mark in marks)
    marks = [mark for mark in marks if usual[mark][1] >= 0.8 * regular]
    if len(marks) > 1:
        bare = [_PUNCTUATION.sub("", line) for line in lines]
        uses = {mark: sum(line.count(mark) for line in bare) for mark in marks}
        marks = [mark for mark in marks if 1.5 * uses[mark] >= max(uses.values())]
    if len(marks) > 1 and "\t" not in marks:
        raise AmbiguousFileError(
            f"The lines split evenly on {' and on '.join(map(repr, marks))}: "
            "either could be the separator.",
            advice=f"Choose with {argument('separator', marks[-1])}.",
        )
    return "\t" if "\t" in marks else marks[0]


def _start_of_longest_run(counts: list[int]) -> int:
    runs = [
        list(run) for found, run in groupby(range(len(counts)), lambda n: counts[n] > 0) if found
    ]
    return max(runs, key=len)[0]
