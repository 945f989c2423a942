"""Pairing tables with rules, in whichever form those were given."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from dqmill.core import DqError
from dqmill.rules import Job, RuleSet, Schema, Source, is_package, package_jobs

Given = str | os.PathLike[str] | Mapping[str, Any] | RuleSet | None


def job_of(item: Sequence[Any]) -> Job:
    match item:
        case (source, schema):
            options = None
        case (source, schema, options) if options is None or isinstance(options, Mapping):
            pass
        case _:
            raise DqError("Each item must be (source, schema) or (source, schema, options).")
    return Job(Source.of(source, options), _present([as_schema(schema)]))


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
