"""`dq run`: fetch and score every source, then update the project's history in one step."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from dqmill.core import DqError, exclusive, redact, short_path, write_together
from dqmill.fetch import Cause
from dqmill.notes import counted, say
from dqmill.portal import (
    ListedFile,
    Settings,
    is_encoding,
    load_listings,
    post_task,
    sources_in,
    updated_descriptor,
)
from dqmill.score.assess import Assessor, FileToScore
from dqmill.score.cache import Cache
from dqmill.score.formula import FULL_SCORE, Assessment
from dqmill.score.history import ScoreHistory, run_of
from dqmill.score.timeliness import days_late
from dqmill.tables import HandTable, Row


def run(settings: Settings, encoding: str | None = None) -> str:
    """Returns the line that sums the run up."""
    if encoding and not is_encoding(encoding):
        raise DqError(f"{encoding!r} is not the name of an encoding.")
    after_each, after_all = (post_task(f"{p}post_task", settings) for p in ("pipeline_", ""))
    with exclusive(settings.path("data_dir")):
        listed, publishers = load_listings(settings)
        history = ScoreHistory.load(settings)
        # A fault in the history should stop the run now, and not after hours of fetching.
        history.newest_scores(listed)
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
        rows = list(map(Row, new))
        mean = int(run_of(history.results, rows)["total_score"])
        write_together(_periods(listed, settings) | history.with_results(rows, listed, publishers))
        cache.finish()
    after_all({**this_run, "total_score": mean, "results": new})
    return (
        f"Scored {counted(len(scores), 'source')}: mean {mean}, {scores.count(FULL_SCORE):,} at "
        f"{FULL_SCORE}, {scores.count(0):,} at 0. See {short_path(history.results.path)}."
    )


def _warn_of_unlisted_publishers(sources: list[ListedFile], publishers: HandTable) -> None:
    known = {row["id"] for row in publishers.rows}
    if unlisted := sorted({source.row["publisher_id"] for source in sources} - known):
        names = ", ".join(unlisted[:5])
        say(
            f"Warning: {publishers.path.name} lacks {counted(len(unlisted), 'publisher')}: {names}."
        )


def _assessed(
    sources: list[ListedFile], delays: list[float], cache: Cache, settings: Settings
) -> Iterator[tuple[ListedFile, Assessment]]:
    """A source that is past a limit of ours gets no result, since a 0 would blame its publisher."""
    assessor = Assessor(settings)
    schemas = {
        address: assessor.schemas.prepare(cache.schema(address), redact(address))
        for address in dict.fromkeys(source.schema for source in sources)
        if address and assessor.schemas.are_used
    }
    failures = cache.fill(dict.fromkeys(source.address for source in sources))
    jobs = [
        FileToScore(
            cache.path_of(source.address),
            schemas.get(source.schema),
            source.format,
            source.encoding or cache.charset_of(source.address),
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
    source: ListedFile, assessment: Assessment, this_run: dict[str, str], settings: Settings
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


def _periods(listed: HandTable, settings: Settings) -> dict[Path, bytes]:
    if not settings["assess_timeliness"]:
        return {}
    if listed.was_edited():
        say(f"{short_path(listed.path)} was edited during the run, so its periods were not saved.")
        return {}
    declared = updated_descriptor(settings, {"source_file": listed.added}) if listed.added else {}
    return declared | {listed.path: listed.to_bytes()}
