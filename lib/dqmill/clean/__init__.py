"""Cleaners for columns of text. Each works once per distinct value and refuses to guess."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.clean.arguments import (
        as_list,
        check_mapping,
        check_type,
        require_columns,
        require_frame,
    )
    from dqmill.clean.batchwise import batches_in, reunited
    from dqmill.clean.column_types import as_written, keeping_integers, stack_column
    from dqmill.clean.columns import convert, mark_missing, tidy_text
    from dqmill.clean.contacts import (
        capitalise_names,
        parse_addresses,
        parse_name,
        parse_names,
        parse_organisations,
        parse_phones,
    )
    from dqmill.clean.corrections import correct, verify
    from dqmill.clean.dates import (
        parse_dates,
        parse_datetimes,
        parse_periods,
        parse_times,
        split_dates,
    )
    from dqmill.clean.decisions import (
        QUESTIONS_SUFFIX,
        READ,
        TOPICS,
        UNDECIDED,
        Decision,
        Decisions,
        Key,
        Question,
        answer_in,
        format_options,
        key_of,
        load_topic,
    )
    from dqmill.clean.distinct import TEXT, Distinct, Found, as_text, text_of
    from dqmill.clean.headers import (
        SUGGESTIONS,
        map_columns,
        snake_case_columns,
    )
    from dqmill.clean.ids import add_id
    from dqmill.clean.intake import Intake
    from dqmill.clean.merging import merge_spellings, standards_in
    from dqmill.clean.money import parse_money, parse_numbers, parse_percentages
    from dqmill.clean.ocr import fix_digits, rejoin_rows, shift_cells
    from dqmill.clean.parts import Part, file_answer, read_parts
    from dqmill.clean.refusal import RefusedValues, refuse, refuse_all, refuse_rows, with_keys
    from dqmill.clean.reshaping import pair_lines, ungroup, unpivot
    from dqmill.clean.salaries import parse_currencies, parse_salaries
    from dqmill.clean.spellings import DROP, MISSING, header_identity
    from dqmill.clean.suggest import draft_corrections, suggest_corrections
    from dqmill.clean.text import quoted, some
    from dqmill.values import (
        ISO_DATE,
        MONTHS,
        Name,
        Period,
        find_period,
        from_excel_serial,
        parse_date,
        read_datetime,
    )

__all__ = [
    "Intake",
    "Name",
    "Period",
    "RefusedValues",
    "add_id",
    "capitalise_names",
    "convert",
    "correct",
    "find_period",
    "fix_digits",
    "map_columns",
    "mark_missing",
    "pair_lines",
    "parse_addresses",
    "parse_currencies",
    "parse_date",
    "parse_dates",
    "parse_datetimes",
    "parse_money",
    "parse_name",
    "parse_names",
    "parse_numbers",
    "parse_organisations",
    "parse_percentages",
    "parse_periods",
    "parse_phones",
    "parse_salaries",
    "parse_times",
    "rejoin_rows",
    "shift_cells",
    "snake_case_columns",
    "split_dates",
    "suggest_corrections",
    "tidy_text",
    "ungroup",
    "unpivot",
    "verify",
]
__getattr__ = on_first_use(__name__)
