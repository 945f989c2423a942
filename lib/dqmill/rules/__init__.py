"""The rule engine, the formats that compile to it, and the one kind of result."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.rules.arrays import as_one_column, text_array
    from dqmill.rules.assets import BatchFolder, watched_files
    from dqmill.rules.datavalid.config import Datavalid, DatavalidSchema
    from dqmill.rules.documents import CHECKS_FOLDER, load_rules, refuse_misspelt, saved_as
    from dqmill.rules.duck import as_sql, open_duckdb, run_sql
    from dqmill.rules.engine import Job, check_locally, unreadable_result
    from dqmill.rules.evaluation import failing_row, finish_result, new_result, prior_patterns
    from dqmill.rules.expectations.missing import missing_words, with_missing
    from dqmill.rules.expectations.suite import Suite
    from dqmill.rules.expressions import (
        BLANKED,
        IN_PYTHON,
        PARSED_TIME,
        SHARED,
        Expr,
        all_of,
        any_of,
        as_moment,
        column,
        is_number,
        literal,
        missing,
        number,
        raggedness,
        repeats_earlier,
        row_position,
        shared,
        sql,
        timestamp,
        unless,
        without,
    )
    from dqmill.rules.other_tables import TABLE_ENDINGS, NoSuchTable, find_file, folders_near
    from dqmill.rules.outputs import (
        DICTIONARY,
        FAILING_ROWS,
        JUNIT,
        is_earlier,
        require_free,
        require_unchecked,
    )
    from dqmill.rules.patterns import regex_like
    from dqmill.rules.plan import rules_for
    from dqmill.rules.report import Report
    from dqmill.rules.results import (
        CONNECTION_ERROR,
        HISTORY_PREFIX,
        PYTHON_PREFIX,
        Result,
        Status,
        TableResult,
    )
    from dqmill.rules.rule import Facts, Header, Judgement, Layout, Rule, RuleSet, listed, slug
    from dqmill.rules.schema.package import has_foreign_keys, is_package, package_jobs
    from dqmill.rules.schema.table_schema import Schema
    from dqmill.rules.sources import Source, start_reading
    from dqmill.rules.structure import DUPLICATE_ROW

__getattr__ = on_first_use(__name__)
