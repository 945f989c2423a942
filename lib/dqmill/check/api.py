"""Checking from Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dqmill.check.engines import run_jobs
from dqmill.core import DqError
from dqmill.rules import Job, Report, RuleSet, Schema, Source, is_package, package_jobs

if TYPE_CHECKING:
    from dqmill.rules import Suite

Given = str | os.PathLike[str] | Mapping[str, Any] | RuleSet | None


def check(
    *sources: object,
    schema: Given = None,
    suite: Given = None,
    rules: RuleSet | None = None,
    allow_empty: bool = False,
    **reader_options: Any,
) -> Report:
    """Check files, frames or Data Packages. With no rules, only their structure is checked."""
    if rules is not None and not isinstance(rules, RuleSet):
        raise DqError("rules must be a schema of datavalid.yml.", advice="Try schema= or suite=.")
    rule_sets = [as_schema(schema), as_suite(suite), rules]
    tables = [Source.of(source, reader_options) for source in sources]
    return run_jobs(jobs_for(tables, rule_sets), allow_empty=allow_empty)


def check_each(items: Iterable[Sequence[Any]]) -> Report:
    """Check `(source, schema)` or `(source, schema, reader_options)`, sharing work between them."""
    return run_jobs(map(_job, items))


def _job(item: Sequence[Any]) -> Job:
    match item:
        case (source, schema):
            options = None
        case (source, schema, options) if options is None or isinstance(options, Mapping):
            pass
        case _:
            raise DqError("Each item must be (source, schema) or (source, schema, options).")
    return Job(Source.of(source, options), _present([as_schema(schema)]))


def suggest_suite(
    sources: Iterable[object], name: str = "suggested", **reader_options: Any
) -> "Suite":
    """A suite that these files or frames pass, and that more like them should."""
    from dqmill.drafts import ProfileRules, draft_suite

    if isinstance(sources, str | os.PathLike) or hasattr(sources, "columns"):
        sources = [sources]
    batches, rules = [Source.of(source, reader_options) for source in sources], ProfileRules()
    return draft_suite(name, batches, rules, run_jobs(Job(batch, (rules,)) for batch in batches))


def jobs_for(
    sources: Sequence[Source], rule_sets: Sequence[RuleSet | None], order_fields: bool = False
) -> list[Job]:
    if not sources:
        raise DqError("There is nothing to check.", advice="Give at least one file or frame.")
    given, jobs = _present(rule_sets), []
    for source in sources:
        if source.path and is_package(source.path):
            if source.options:
                advice = 'State them in its resources, under "encoding" and "dialect".'
                raise DqError(
                    "A package takes no reading options.", file=source.path, advice=advice
                )
            own = package_jobs(source.path, order_fields=order_fields)
            jobs += [Job(job.source, job.rule_sets + given) for job in own]
        else:
            jobs.append(Job(source, given))
    return jobs


def as_schema(given: Given) -> RuleSet | None:
    if given is None or isinstance(given, RuleSet):
        return given
    return Schema.load(given) if isinstance(given, str | os.PathLike) else Schema(given)


def as_suite(given: Given) -> RuleSet | None:
    if given is None or isinstance(given, RuleSet):
        return given
    from dqmill.rules import Suite

    return Suite.load(given) if isinstance(given, str | os.PathLike) else Suite.from_json(given)


def _present(rule_sets: Sequence[RuleSet | None]) -> tuple[RuleSet, ...]:
    return tuple(rule_set for rule_set in rule_sets if rule_set is not None)
