"""Inserting and removing rows of a labelled table in the training container."""

import hashlib
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from dqmill.core import DqError
from dqmill.pdf.azure.service import settings

_SUFFIX = ".labels.json"
_MOST_BYTES = 10 * 2**20


class Edit(NamedTuple):
    moved: int
    removed: int
    backup: str | None
    """The blob that holds the labels as they were. None if nothing had to change."""


def insert_rows(pdf_path: str, table_tag: str, start: int, count: int) -> Edit:
    """Make room for `count` rows at row `start`, which counts from 0."""
    _check(start, count)
    return _edit(pdf_path, table_tag, lambda row: row + count if row >= start else row)


def remove_rows(pdf_path: str, table_tag: str, start: int, count: int) -> Edit:
    """Delete `count` rows from row `start`, which counts from 0, and close the gap."""
    _check(start, count)
    return _edit(
        pdf_path,
        table_tag,
        lambda row: row if row < start else row - count if row >= start + count else None,
    )


def _check(start: int, count: int) -> None:
    if start < 0 or count < 1:
        raise DqError("The start must be 0 or more, and the count 1 or more.")


def _edit(pdf_path: str, tag: str, renumber: Callable[[int], int | None]) -> Edit:
    connection, container_name = settings(
        "BLOB_STORAGE_CONNECTION_STRING", "FORM_RECOGNIZER_CONTAINER"
    )
    from azure.core import MatchConditions
    from azure.core.exceptions import AzureError, ResourceModifiedError, ResourceNotFoundError
    from azure.storage.blob import ContainerClient

    name = pdf_path.removesuffix(_SUFFIX) + _SUFFIX
    try:
        # A retry of a write that had landed would be taken for someone else's change.
        container = ContainerClient.from_connection_string(
            connection, container_name, retry_total=0
        )
    except ValueError:
        raise DqError("BLOB_STORAGE_CONNECTION_STRING is not a connection string.") from None
    try:
        download = container.download_blob(name)
        if download.size > _MOST_BYTES:
            raise DqError("A labels file holds at most 10 MB.", file=name)
        before = download.readall()
        after, moved, removed = _renumbered(before, tag, renumber, name)
        if not moved + removed:
            return Edit(0, 0, None)
        written = download.properties.last_modified
        backup = f"{name}.{written:%Y%m%dT%H%M%S}-{hashlib.sha256(before).hexdigest()[:8]}.bak"
        container.upload_blob(backup, before, overwrite=True)
        download.properties.content_settings.content_md5 = None
        container.upload_blob(
            name,
            after,
            overwrite=True,
            etag=download.properties.etag,
            match_condition=MatchConditions.IfNotModified,
            content_settings=download.properties.content_settings,
            metadata=download.properties.metadata,
        )
    except ResourceModifiedError:
        advice = "Close it in the labelling studio, check the row numbers, and run this again."
        raise DqError(
            "The labels changed meanwhile, so they were not edited.", file=name, advice=advice
        ) from None
    except ResourceNotFoundError:
        advice = "Give the PDF's path within FORM_RECOGNIZER_CONTAINER, in the same letter case."
        raise DqError(
            f'There is no such blob in "{container_name}".', file=name, advice=advice
        ) from None
    except AzureError as error:
        # The error's own text may quote a signed address.
        cause = getattr(error, "error_code", None) or type(error).__name__
        advice = "Check BLOB_STORAGE_CONNECTION_STRING, and look at the labels before trying again."
        raise DqError(f"The storage request failed: {cause}.", file=name, advice=advice) from None
    return Edit(moved, removed, backup)


def _is_numbered(parts: list[str]) -> bool:
    return len(parts) == 3 and bool(re.fullmatch("[0-9]{1,9}", parts[1]))


def _renumbered(
    content: bytes, tag: str, renumber: Callable[[int], int | None], name: str
) -> tuple[bytes, int, int]:
    try:
        document = json.loads(content)
        labels: list[tuple[Any, list[str]]] = [
            (label, label["label"].split("/")) for label in document["labels"]
        ]
        # What cannot be written again must be refused before the backup is made.
        json.dumps(document, indent=2)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise DqError("This is not a labels file.", file=name) from None
    tables = {parts[0] for _, parts in labels if _is_numbered(parts)}
    escaped = tag.replace("~", "~0").replace("/", "~1")
    if escaped not in tables:
        known = ", ".join(sorted(table.replace("~1", "/").replace("~0", "~") for table in tables))
        advice = f"The tables with numbered rows are: {known or 'none'}."
        raise DqError(f'No table with numbered rows is tagged "{tag}".', file=name, advice=advice)
    document["labels"], moved = [], 0
    for label, parts in labels:
        if parts[0] == escaped and _is_numbered(parts):
            row = renumber(int(parts[1]))
            if row is None:
                continue
            moved += row != int(parts[1])
            label["label"] = f"{escaped}/{row}/{parts[2]}"
        document["labels"].append(label)
    return json.dumps(document, indent=2).encode(), moved, len(labels) - len(document["labels"])
