"""GeoJSON's features as flat records."""

from typing import Any


def flattened(record: Any) -> Any:
    """A feature's id, properties and geometry. Any other record stays as it is."""
    if not (isinstance(record, dict) and record.get("type") == "Feature" and "geometry" in record):
        return record
    properties = record.get("properties") or {}
    if not isinstance(properties, dict):
        return record
    own = {
        f"feature_{key}" if key in properties else key: value
        for key, value in record.items()
        if key not in ("type", "properties")
    }
    return {key: own[key] for key in ("id", "feature_id") if key in own} | properties | own
