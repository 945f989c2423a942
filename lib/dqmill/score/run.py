"""`dq run`: fetch and score every source, then update the project's history in one step."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from uuid import uuid4

from dqmill.errors import DqError, short_path
from dqmill.fetch.addresses import redact
from dqmill.fetch.failures import Cause
from dqmill.notes import counted, say
from dqmill.score.assess import Assessor, Job
from dqmill.score.cache import Cache
from dqmill.score.formula import FULL_SCORE, Assessment
from dqmill.score.layout import columns_of, declared_columns, required_columns, updated_descriptor
from dqmill.score.performance import newest_results, performance_rows
from dqmill.score.plugins import post_task
from dqmill.score.settings import Settings, is_encoding
from dqmill.score.sheets import Row, Sheet, exclusive, write_together
from dqmill.score.sources import Source, creation_days, sources_in
from dqmill.score.timeliness import days_late

HISTORY = ("result_file", "run_file", "performance_file")


def run(settings: Settings, encoding: str | None = None) -> str:
    """Returns the line that sums the run up."""
    if encoding and not is_encoding(encoding):
        raise DqError(f"{encoding!r} is not the name of an encoding.")
    listed, publishers = (_input(key, settings) for key in ("source_file", "publisher_file"))
    after_each, after_all = (post_task(f"{p}post_task", settings) for p in ("pipeline_", ""))
    with exclusive(settings.path("data_dir")):
        results, runs, performance = (_history(key, settings) for key in HISTORY)
        # A fault in the history should stop the run now, and not after hours of fetching.
        _newest_scores(results, listed, settings)
        sources = sources_in(listed, settings, encoding)
        _warn_of_unlisted_publishers(sources, publishers)
        delays = [0.0] * len(sources)
        if settings["assess_timeliness"]:
            listed.require_text()
            delays = days_late(listed, sources, settings)
        this_run = {"id": uuid4().hex, "timestamp": str(datetime.now(UTC))}
        cache = Cache(settings)
        new: list[dict[str, str]] = []
        for source, assessment in _assessed(sources, delays, cache, settings):
            new.append(_result(source, assessment, this_run, settings))
            after_each({**new[-1], "score": assessment.score})
        scores = [int(result["score"]) for result in new]
        if not scores:
            raise DqError("No source could be scored, so nothing was changed.")
        mean = round(sum(scores) / len(scores))
        results.rows += map(Row, new)
        runs.rows.append(Row({**this_run, "total_score": str(mean)}))
        _rewrite(performance, results, listed, publishers, settings)
        _save([runs, results, performance], listed, settings)
        cache.finish()
    after_all({**this_run, "total_score": mean, "results": new})
    return (
        f"Scored {counted(len(scores), 'source')}: mean {mean}, {scores.count(FULL_SCORE):,} at "
        f"{FULL_SCORE}, {scores.count(0):,} at 0. See {short_path(results.path)}."
    )


def _input(key: str, settings: Settings) -> Sheet:
    sheet = Sheet.load(settings.path(key), required_columns(key, settings))
    if not sheet.header:
        raise DqError(
            "This file is missing or empty.",
            file=sheet.path,
            advice=f"Run `dq generate`, or write it with {', '.join(columns_of(key, settings))}.",
        )
    return sheet


def _history(key: str, settings: Settings) -> Sheet:
    # The performance file is rewritten whole, so no column of the old one is needed.
    required = () if key == "performance_file" else required_columns(key, settings)
    sheet = Sheet.load(settings.path(key), required)
    sheet.require_text()
    declared = [] if sheet.header else declared_columns(key, settings)
    sheet.add_columns([*declared, *columns_of(key, settings)])
    return sheet


def _warn_of_unlisted_publishers(sources: list[Source], publishers: Sheet) -> None:
    known = {row["id"] for row in publishers.rows}
    if unlisted := sorted({source.row["publisher_id"] for source in sources} - known):
        names = ", ".join(unlisted[:5])
        say(
            f"Warning: {publishers.path.name} lacks {counted(len(unlisted), 'publisher')}: {names}."
        )


def _assessed(
    sources: list[Source], delays: list[float], cache: Cache, settings: Settings
) -> Iterator[tuple[Source, Assessment]]:
    """A source that is past a limit of ours gets no result, since a 0 would blame its publisher."""
    assessor = Assessor(settings)
    schemas = {
        address: assessor.schemas.prepare(cache.schema(address), redact(address))
        for address in dict.fromkeys(source.schema for source in sources)
        if address and assessor.schemas.are_used
    }
    failures = cache.fill(dict.fromkeys(source.address for source in sources))
    jobs = [
        Job(
            cache.path_of(source.address),
            schemas.get(source.schema),
            source.format,
            source.encoding,
        )
        for source in sources
        if source.address not in failures
    ]
    assessments = iter(assessor.assess_all(jobs))
    for source, delay in zip(sources, delays, strict=True):
        if failure := failures.get(source.address):
            problem = f"it could not be fetched ({failure})"
            found = Assessment(fatal=problem, past_limit=failure.cause is Cause.LIMIT)
        else:
            found = next(assessments)
        if found.past_limit:
            say(f"Source {source.row['id']} has no result in this run: {found.fatal}.")
        else:
            yield source, replace(found, days_late=delay)


def _result(
    source: Source, assessment: Assessment, this_run: dict[str, str], settings: Settings
) -> dict[str, str]:
    return {
        "id": uuid4().hex,
        "source_id": source.row["id"],
        "publisher_id": source.row["publisher_id"],
        "created_at": source.created.isoformat(),
        "data": redact(source.address),
        "schema": redact(source.schema),
        "score": str(assessment.score),
        "summary": assessment.summary,
        "run_id": this_run["id"],
        "timestamp": this_run["timestamp"],
        "report": settings["goodtables.goodtables_web"],
    }


def _newest_scores(
    results: Sheet, listed: Sheet, settings: Settings
) -> list[tuple[str, date, int]]:
    ids = {row["id"] for row in listed.rows}
    rows = [row for source, row in newest_results(results).items() if source in ids]
    days = creation_days(results, rows, settings)
    return [
        (row["publisher_id"], day, int(row["score"])) for row, day in zip(rows, days, strict=True)
    ]


def _rewrite(
    performance: Sheet, results: Sheet, listed: Sheet, publishers: Sheet, settings: Settings
) -> None:
    old = {(row["publisher_id"], row["month_of_creation"]): row.cells for row in performance.rows}
    scores = _newest_scores(results, listed, settings)
    names = [row["id"] for row in publishers.rows if row["id"]]
    performance.rows = [
        Row(old.get((cells["publisher_id"], cells["month_of_creation"]), {}) | cells)
        for cells in performance_rows(scores, names, date.today())
    ]


def _save(history: list[Sheet], listed: Sheet, settings: Settings) -> None:
    for sheet in history:
        if sheet.was_edited():
            raise DqError(
                "This file was edited during the run, so nothing was changed.",
                file=sheet.path,
                advice="Run `dq run` again: it resumes from the cache.",
            )
    with_periods = [listed] if settings["assess_timeliness"] else []
    if with_periods and listed.was_edited():
        say(f"{short_path(listed.path)} was edited during the run, so its periods were not saved.")
        with_periods = []
    files = {sheet.path: sheet.to_bytes() for sheet in history + with_periods}
    if with_periods and listed.added:
        files |= updated_descriptor(settings, {"source_file": listed.added})
    write_together(files)
