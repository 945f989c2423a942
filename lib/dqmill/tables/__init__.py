"""Files in and out: the one reader, and the writer."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.tables.amounts import Shapes, amounts_of
    from dqmill.tables.arrays import (
        booleans,
        bytes_of,
        mask_of,
        numbers,
        numbers_of,
        offsets_of,
        strings,
    )
    from dqmill.tables.batch_reader import StoredTable, in_batch_sizes
    from dqmill.tables.batches import TEXT, Batches, Column
    from dqmill.tables.cell_text import spell_rows
    from dqmill.tables.contents import ListedTable
    from dqmill.tables.csv_text import csv_bytes, csv_line, inert
    from dqmill.tables.errors import (
        AmbiguousFileError,
        BinaryFileError,
        EmptyFileError,
        EncodingError,
        HtmlPageError,
        LimitError,
        UnclosedQuoteError,
        UnreadableFileError,
    )
    from dqmill.tables.explore.columns import ColumnProfile, misfits_of, profile_column, trimmed
    from dqmill.tables.explore.profiles import Profile, profile
    from dqmill.tables.explore.schemas import draft_schema
    from dqmill.tables.formats.registry import JSON_START
    from dqmill.tables.frame_text import has_times_in, text_table
    from dqmill.tables.frames import (
        FILE_AND_LINE,
        HEADINGS,
        TRACE_COLUMNS,
        read,
        read_stacked,
        source_name,
    )
    from dqmill.tables.grid import may_hold_space
    from dqmill.tables.hand import HandTable, Row, column_key
    from dqmill.tables.hashing import hashes
    from dqmill.tables.memory import one_heap, release_memory
    from dqmill.tables.naming import unique_names
    from dqmill.tables.options import Options
    from dqmill.tables.outline import read_blocks
    from dqmill.tables.published import published_lines
    from dqmill.tables.reader import list_tables, open_table, read_grid, read_table
    from dqmill.tables.remarks import encoding_remark, read_aloud
    from dqmill.tables.rowwise import NeedsAllRows, in_one_batch
    from dqmill.tables.source import STANDARD_INPUT, zip_members
    from dqmill.tables.spill import Piece, spill_folder
    from dqmill.tables.stacking import stack_tables
    from dqmill.tables.subtotals import find_subtotals, significant_digits
    from dqmill.tables.table import Note, Table, has_spaced_separators, joined, titles_among
    from dqmill.tables.tidy import is_tidy, settle_long_rows
    from dqmill.tables.workbook import CELL_LENGTH, fits_a_cell, open_workbook
    from dqmill.tables.writer import postgres_csv, with_named_index, write

__all__ = [
    "AmbiguousFileError",
    "Batches",
    "BinaryFileError",
    "EmptyFileError",
    "EncodingError",
    "HtmlPageError",
    "LimitError",
    "ListedTable",
    "Note",
    "Profile",
    "Table",
    "UnclosedQuoteError",
    "UnreadableFileError",
    "list_tables",
    "open_table",
    "profile",
    "read",
    "read_stacked",
    "read_table",
    "write",
]
__getattr__ = on_first_use(__name__)
