"""Changes so large or so doubtful that a person must accept them before they are released."""

from collections.abc import Iterator

from dqmill.build import LEDGER
from dqmill.core import DqError
from dqmill.notes import counted, listing
from dqmill.release.manifest import Archive, Released, Snapshot
from dqmill.release.merging import revived_rows

# So few rows or ids are a correction, however small the table.
FEW = 5
SHARP_SHARE = 0.2
# An id that moves can pin one person's record on another, so far fewer of them are many.
MANY_IDS_SHARE, MANY_IDS = 0.02, 200


def upheavals(archive: Archive, last: Snapshot, following: Snapshot) -> list[str]:
    """In words that hold no cell's value, as the release records them in git."""
    return [
        *(text for was in last.tables.values() for text in _losses(was, following)),
        *_moved_ids(archive, last.commit),
        *revived_rows(archive, last.commit),
    ]


def refusal(found: list[str]) -> DqError:
    return DqError(
        listing("This release would change more than a correction does:", found),
        advice="Read `dq diff`. If it is right, add --accept, which the release records.",
    )


def _moved_ids(archive: Archive, since: str | None) -> Iterator[str]:
    if not since or not (folder := archive.project.data_dir / LEDGER).exists():
        return
    # It loads pandas, which nothing else in a release needs.
    from dqmill.match import id_changes

    for ledger in id_changes(folder, since):
        kinds = {"split": ledger.split, "merge": ledger.merged, "vanish": ledger.vanished}
        most = min(MANY_IDS, max(FEW, MANY_IDS_SHARE * ledger.before))
        if sum(map(len, kinds.values())) > most:
            moves = ", ".join(f"{len(ids):,} {kind}" for kind, ids in kinds.items() if ids)
            name = archive.relative(ledger.ledger)
            yield f"of the {counted(ledger.before, 'id')} in {name}, {moves}"


def _losses(was: Released, following: Snapshot) -> Iterator[str]:
    now, rows = following.tables.get(was.name), was.facts["rows"]
    if now is not None and now.md5 == was.md5:
        return
    left = now.facts["rows"] if now else 0
    removed = now.facts["changes"].get("removed", 0) if now and now.facts["key"] else 0
    most = max(FEW, SHARP_SHARE * rows)
    if rows - left > most:
        yield f"{was.name} shrinks from {counted(rows, 'row')} to {left:,}"
    elif removed > most:
        yield f"{removed:,} of the {rows:,} keys of {was.name} vanish"
