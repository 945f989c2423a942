"""Checking from Python. The engine loads within a call, while the files are being read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from dqmill.core import DqError, tuned_for_loading

if TYPE_CHECKING:
    from dqmill.check.jobs import Given
    from dqmill.rules import Report, RuleSet, Suite


def check(
    *sources: object,
    schema: Given = None,
    suite: Given = None,
    rules: RuleSet | None = None,
    allow_empty: bool = False,
    **reader_options: Any,
) -> Report:
    """Check files, frames or Data Packages. With no rules, only their structure is checked."""
    with tuned_for_loading():
        from dqmill.rules import RuleSet, Source, start_reading

        if rules is not None and not isinstance(rules, RuleSet):
            advice = "Try schema= or suite=."
            raise DqError("rules must be a schema of datavalid.yml.", advice=advice)
        tables = [Source.of(source, reader_options) for source in sources]
        start_reading(tables)
        from dqmill.check.engines import run_jobs
        from dqmill.check.jobs import as_schema, as_suite, jobs_for

        jobs = jobs_for(tables, [as_schema(schema), as_suite(suite), rules])
        return run_jobs(jobs, allow_empty=allow_empty)


def check_each(items: Iterable[Sequence[Any]]) -> Report:
    """Check `(source, schema)` or `(source, schema, reader_options)`, sharing work between them."""
    from dqmill.check.engines import run_jobs
    from dqmill.check.jobs import job_of

    return run_jobs(map(job_of, items))


def suggest_suite(
    sources: Iterable[object], name: str = "suggested", **reader_options: Any
) -> Suite:
    """A suite that these files or frames pass, and that more like them should."""
    from dqmill.check.engines import run_jobs
    from dqmill.drafts import ProfileRules, draft_suite
    from dqmill.rules import Job, Source

    if isinstance(sources, str | os.PathLike) or hasattr(sources, "columns"):
        sources = [sources]
    batches, rules = [Source.of(source, reader_options) for source in sources], ProfileRules()
    return draft_suite(name, batches, rules, run_jobs(Job(batch, (rules,)) for batch in batches))
