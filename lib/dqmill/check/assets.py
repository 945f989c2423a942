"""Checking each batch of an asset."""

from collections.abc import Sequence
from typing import Any

from dqmill.check.engines import run_jobs
from dqmill.check.jobs import Given, as_schema, as_suite
from dqmill.rules import BatchFolder, Job, Report, RuleSet, Source, saved_as
from dqmill.store import Store


class Asset(BatchFolder):
    """`suites` and `schema` name files in `checks/`, which `make` runs on every batch."""

    def check(self, suite: Given = None, *, schema: Given = None, **wanted: object) -> Report:
        """Check each batch against the rules given, or else the saved ones, and record the run."""
        given = [rules for rules in (as_schema(schema), as_suite(suite)) if rules]
        report = run_jobs(self.jobs(given, wanted))
        report.notes += self.notes()
        Store(project=self._project).record(report)
        return report

    def jobs(
        self,
        given: Sequence[RuleSet],
        wanted: dict[str, object],
        options: dict[str, Any] | None = None,
    ) -> list[Job]:
        rules = tuple(given) or self.saved_rules()
        sources = (
            Source(batch.name, str(batch.path), options or {}) for batch in self.batches(**wanted)
        )
        return [Job(source, rules, self.name) for source in sources]

    def saved_rules(self) -> tuple[RuleSet, ...]:
        schema = as_schema(self.schema and saved_as(self.schema, ".json", self._project))
        suites = (as_suite(saved_as(name, ".json", self._project)) for name in self.suites)
        return tuple(rules for rules in (schema, *suites) if rules)
