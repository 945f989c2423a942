"""What the build keeps of each `resolve`, so that an entity can be explained without a rerun."""

import json
from functools import partial
from itertools import count
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from dqmill.match.digest import leave_only_digest
from dqmill.match.entities.joining import BATCH
from dqmill.match.entities.reasons import EVIDENCE
from dqmill.match.entities.resolution import Resolution
from dqmill.match.entities.sources import Source
from dqmill.match.entities.views import TEXT, as_arrow
from dqmill.match.records import column_as_text
from dqmill.match.workers import Workers
from dqmill.notes import notes_dir
from dqmill.project import Project
from dqmill.tables import TRACE_COLUMNS

SUMMARY = "summary.json"
# Rows in a part of a file. A query for one entity reads only the parts that may hold it.
ROW_GROUP = 50_000


def stored_resolutions(project: Project) -> list[Path]:
    """The folder of each `resolve` that the project's scripts made in their last runs."""
    return sorted(own.parent for own in project.notes_of("").glob(f"**/resolve-*/{SUMMARY}"))


def store(resolution: Resolution, workers: Workers) -> None:
    if not (notes := notes_dir()):
        return
    leave_only_digest(workers.run(attrgetter("matches"), resolution), workers)
    folder = next(own for n in count(1) if not (own := notes / f"resolve-{n:02}").exists())
    folder.mkdir()
    workers.write(folder, partial(_write_tables, resolution))
    # Last, as it shows that the rest is whole.
    summary = workers.fetch(workers.run(_summary, resolution))
    (folder / SUMMARY).write_text(json.dumps(summary, indent=1))


def _write_tables(resolution: Resolution, folder: Path) -> None:
    reasons, ids, views = resolution.reasons, resolution.entity_ids, resolution.views
    rows = {
        "entity_id": ids.take(resolution.profile_of),
        "profile": resolution.profile_of,
        "source": views.source_names.cast(TEXT),
        "id": views.ids,
        "row": np.concatenate([np.arange(own.size, dtype=np.int32) for own in views.sources]),
    }
    rows |= {
        name: pa.chunked_array([_traced(own, name) for own in views.sources])
        for name in TRACE_COLUMNS
    }
    tables = {
        "rows": pa.table(rows).sort_by("entity_id"),
        "profiles": reasons.profile_table(ids).sort_by("entity_id"),
        "rivals": reasons.rival_table(ids),
        "questions": reasons.question_table(ids),
    }
    for name, table in tables.items():
        pq.write_table(table, folder / f"{name}.parquet", ROW_GROUP)
    with pq.ParquetWriter(folder / "evidence.parquet", EVIDENCE) as evidence:
        for start in range(0, len(ids), BATCH):
            some = np.arange(start, min(start + BATCH, len(ids)))
            evidence.write_table(reasons.evidence_table(some), ROW_GROUP)


def _traced(source: Source, column: str) -> pa.Array:
    frame, kind = source.table.frame, TEXT if column == TRACE_COLUMNS[0] else pa.int64()
    if column not in frame and frame.index.name != column:
        return pa.nulls(source.size, kind)
    cells = frame[column] if column in frame else frame.index.to_series()
    if kind == TEXT:
        return as_arrow(column_as_text(cells).replace("", None))
    return pa.array(pd.to_numeric(cells, errors="coerce").round(), kind, from_pandas=True)


def _summary(resolution: Resolution) -> dict[str, object]:
    joining, views = resolution.joining, resolution.views
    sources = [
        {
            "name": source.name,
            "file": str(source.table.frame.attrs.get("source") or "") or None,
            "id": source.table.frame.index.name,
            "rows": source.size,
            "roster": bool(is_roster),
            "identifying": views.identifying(source),
            "dated_by": [name for name, kind in source.kinds.items() if kind == "event_date"],
        }
        for source, is_roster in zip(views.sources, joining.profiles.is_roster, strict=True)
    ]
    return {
        "ledger": resolution.ledger and str(resolution.ledger),
        "sources": sources,
        "fields": list(resolution.reasons.shown),
        "profiles": len(joining.profiles),
        "entities": int(np.count_nonzero(joining.groups.sizes)),
        "questions": resolution.reasons.question_count,
        "threshold": joining.threshold,
        "expected_false_links": round(resolution.expected_false_links, 2),
        "choices": dict(resolution.choices),
    }
