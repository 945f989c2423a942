"""The version of each format that users store, and the refusal of a later one."""

import os

from dqmill.core.errors import DqError

# The key of a JSON file, or the column of a table, that holds the version. Without it, it is 1.
VERSION_FIELD = "dqmill_format"

VERSIONS = {
    "config": 1,
    "ledger": 2,
    "verdicts": 2,
    "corrections": 1,
    "plan": 1,
    "asset": 1,
    "suite": 1,
    "fetch manifest": 1,
    "Azure reply": 1,
    "score history": 1,
    "release": 1,
    "results store": 1,
}


def require_known(kind: str, found: object, file: str | os.PathLike[str] | None) -> None:
    """Refuse what a later dqmill wrote: reading it might misread it, and writing would harm it."""
    if found is None or str(found) in map(str, range(1, VERSIONS[kind] + 1)):
        return
    raise DqError(
        f"This is in {kind} format {found}, and this dqmill knows format {VERSIONS[kind]}.",
        file=file,
        advice="Upgrade dqmill. Nothing was changed.",
    )
