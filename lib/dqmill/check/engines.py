"""Where each table is checked: files and frames here on DuckDB, a warehouse's table in place."""

from collections.abc import Iterable, Iterator

from dqmill.databases import Remote, Unreachable
from dqmill.rules import Job, Report, TableResult, check_locally

__all__ = ["Remote", "Unreachable"]


def run_jobs(jobs: Iterable[Job], *, allow_empty: bool = False) -> Report:
    """One result for each job, in order."""
    in_place: dict[int, TableResult] = {}

    def local() -> Iterator[Job]:
        for number, job in enumerate(jobs):
            if job.source.remote:
                from dqmill.warehouses import check_remote

                in_place[number] = check_remote(job)
            else:
                yield job

    tables = check_locally(local())
    for number, table in in_place.items():
        tables.insert(number, table)
    for table in tables:
        table.allow_empty = allow_empty
    return Report(tables)
