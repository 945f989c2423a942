"""What a cell means: one parser for each kind of value, and what only its column can tell."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.values.addresses import POSTCODE, Address, parse_address
    from dqmill.values.currencies import CURRENCY_SIGNS, currency_of
    from dqmill.values.date_columns import (
        DateColumn,
        date_evidence,
        is_birth_column,
        is_half_converted,
        possible_orders,
        read_dates,
        swapped_dates,
    )
    from dqmill.values.dates import (
        ISO_DATE,
        ISO_YEARS,
        NO_DATE,
        YEARS,
        Readings,
        date_key,
        first_day,
        from_excel_serial,
        is_date,
        is_span,
        parse_date,
        read_datetime,
    )
    from dqmill.values.evidence import Doubt, settle
    from dqmill.values.fillers import FILLER_DATE, NOT_AVAILABLE, PLACEHOLDER, SPREADSHEET_ERROR
    from dqmill.values.given_names import are_two_names, is_given_name, short_forms
    from dqmill.values.keys import (
        address_keys,
        code_keys,
        compact_keys,
        date_keys,
        fold_cells,
        phone_keys,
        romanise_cells,
        text_keys,
        unescape_cells,
        word_keys,
    )
    from dqmill.values.kinds import (
        BOOLEANS,
        CLEAR_SHARE,
        DATE_KINDS,
        NUMERIC_KINDS,
        ColumnKind,
        cell_kind,
        column_kind,
        date_kind,
        is_code_column,
        number_kind,
    )
    from dqmill.values.missing import PLACEHOLDERS, SPACES, is_missing, is_placeholder
    from dqmill.values.months import LATEST_YEAR, MONTHS
    from dqmill.values.name_grammar import Name
    from dqmill.values.name_words import CREDENTIALS, GENERATIONS, TITLES
    from dqmill.values.names import (
        KEY_PARTS,
        KEY_SEPARATOR,
        NAME_ORDERS,
        NameOrder,
        capitalise_name,
        last_name_first,
        name_key,
        name_sample_step,
        parse_name,
        part_key,
        suffix_key,
    )
    from dqmill.values.numbers import (
        PLAIN_NUMBER,
        SCIENTIFIC,
        Form,
        Mark,
        decimal_mark,
        in_full,
        may_be_rounded,
        number_key,
        read_form,
        read_number,
    )
    from dqmill.values.organisations import (
        LEGAL_FORMS,
        Organisation,
        parse_organisation,
        take_legal_form,
    )
    from dqmill.values.periods import (
        APRIL,
        Period,
        find_period,
        is_half_named_year,
        period_evidence,
        read_periods,
    )
    from dqmill.values.phones import PHONE, is_phone_region, parse_phone
    from dqmill.values.scripts import (
        LATIN,
        SYLLABIC,
        is_latin,
        romanise,
        romanise_name,
        romanised_key,
        scripts_of,
        sound_key,
        spelling_key,
    )
    from dqmill.values.sensitive import BIRTH_DATE, has_full_dates, sensitive_kind, showing_kind
    from dqmill.values.text import LONGEST_VALUE, fold, snake_case, squeeze, words_of
    from dqmill.values.times import parse_time
    from dqmill.values.whose_name import NOBODY, may_name_others, name_with_others
    from dqmill.values.words import standard_spellings, word_list

__getattr__ = on_first_use(__name__)
