"""How much the reader takes on. `docs/reference/reading.md` states each of these."""

from collections.abc import Iterable

from dqmill.tables.errors import LimitError

MB = 2**20
ROW_BYTES = 32 * MB
COLUMNS = 20_000
# What a packed file may unpack to: this much, or this many times its own size if that is more.
UNPACKED_BYTES = 512 * MB
UNPACKED_RATIO = 100
# Empty cells count where they have to be made: in a sheet, in JSON, and to fill out short rows.
CELLS_AT_ONCE = 50_000_000
WHOLE_BYTES = 1024 * MB
# Parsed, these take about ten times their size.
MARKUP_BYTES = 256 * MB
# Each blank line is a note. This many are allowed, and one more for every row.
BLANK_LINES = 2_000_000
# A file that is read in batches holds this much at once, and besides that only its odd lines.
BATCH_BYTES = 32 * MB
ODD_LINES = 500_000
ODD_CELLS = 5_000_000


def check_columns(count: int, line: int | None = None) -> None:
    if count > COLUMNS:
        raise LimitError(
            f"There are {count:,} columns, and the limit is {COLUMNS:,}.",
            line=line,
            advice="Check that the file has line ends, and that its separator is the right one.",
        )


def check_area(rows: int, columns: int, line: int | None = None) -> None:
    check_columns(columns, line)
    if rows * columns > CELLS_AT_ONCE:
        raise LimitError(
            f"{rows:,} rows by {columns:,} columns are past the limit of {CELLS_AT_ONCE:,} cells.",
            line=line,
            advice="Remove any stray cell far from the table, or save it as CSV with even rows.",
        )


def check_blank_lines(blank: int, filled: int, line: int) -> None:
    if blank > BLANK_LINES + filled:
        raise LimitError(
            f"The blank lines outnumber the rows by more than the limit of {BLANK_LINES:,}.",
            line=line,
            advice="Remove them.",
        )


def check_odd_lines(lines: int, cells: int, line: int) -> None:
    if lines > ODD_LINES or cells > ODD_CELLS:
        raise LimitError(
            "By this line, too many are blank, short, long, badly quoted, totals or set aside. In "
            f"batches, the limit is {ODD_LINES:,} such lines, with {ODD_CELLS:,} cells.",
            line=line,
            advice="Read the file whole, or split it.",
        )


def check_row(size: int) -> None:
    if size > ROW_BYTES:
        raise LimitError(
            f"A line is longer than the limit of {ROW_BYTES // MB} MB for a row or a cell.",
            advice="Check that the file is a table, with a line for each row.",
        )


def check_unpacked(size: int, packed_size: int) -> None:
    allowed = max(UNPACKED_BYTES, UNPACKED_RATIO * packed_size)
    if size > allowed:
        raise LimitError(
            f"The file unpacks to more than the limit of {allowed // MB:,} MB for its size.",
            advice="If you trust it, unpack it or save it as CSV: plain CSV has no size limit.",
        )


def held_whole(blocks: Iterable[bytes], most: int | None = None) -> bytearray:
    """All of a file whose last record can still add a column or move one."""
    whole, most = bytearray(), most or WHOLE_BYTES
    for block in blocks:
        whole += block
        if len(whole) > most:
            raise LimitError(
                f"The file is larger than the limit of {most // MB:,} MB for its format.",
                advice="Split it, or save it as CSV or Parquet.",
            )
    return whole
