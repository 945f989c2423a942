"""Tables: the data dictionary, column profiles, and changes since the last release."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dqmill.core import DqError
from dqmill.report.sections import changes
from dqmill.report.survey import PRIVATE, Facts, Page, Survey, page_name, shortened

LONGEST_VALUE = 60
_FORMATS = (".csv", ".tsv", ".parquet", ".jsonl")


def gather(survey: Survey) -> Facts | None:
    schema_file = survey.project.data_dir / "datavalid.yml"
    found = survey.watch(schema_file)
    schemas = survey.remember("schemas", found, lambda: _schemas(schema_file)) if found else {}
    sums = {name: md5 for name, md5 in survey.outline["sums"].items() if name.endswith(_FORMATS)}
    release = changes.gather(survey, sums, found)
    tables = []
    for name in sorted({*schemas, *sums}):
        path = survey.project.data_dir / name
        basis = sums.get(name) or survey.watch(path)
        profile = survey.recall(f"profile {name}", basis)
        if basis and not profile and survey.thorough:
            profile = survey.remember(f"profile {name}", basis, partial(_profile, path))
        profile = profile or {"rows": survey.outline["rows"].get(name), "columns": {}}
        fields = {field["name"]: field for field in schemas.get(name, [])}
        # In a file that no script wrote, a lost header leaves a row's values as the names.
        names = {**fields, **profile["columns"]} if name in sums else fields
        title = name.removeprefix("fuse/")
        tables.append(
            {
                "title": title,
                "page": page_name("table", title, name),
                "file": survey.portable(str(path)),
                "is_built": bool(basis),
                "rows": profile["rows"],
                "columns": [
                    fields.get(column, {"name": column})
                    | {"profile": profile["columns"].get(column)}
                    for column in names
                ],
                "is_profiled": bool(profile["columns"]),
                "change": release and release["tables"].get(name),
            }
        )
    return {"tables": tables, "release": release} if tables else None


def pages(facts: Facts) -> Iterator[Page]:
    release = facts["release"] and facts["release"] | {"tables": None}
    for table in facts["tables"]:
        yield Page(table["page"], "table", table["title"], {"table": table, "release": release})
    yield Page("tables.html", "tables", "Tables", facts)


def _schemas(path: Path) -> Facts:
    from dqmill.check import Datavalid
    from dqmill.core import is_glob

    try:
        files = Datavalid.load(path).files
    except DqError:
        return {}  # The checks say what is wrong with it.
    return {
        name: [_field(column.field()) for column in schema.columns]
        for name, schema in files.items()
        if not is_glob(name)
    }


def _field(field: Facts) -> Facts:
    """Allowed values and limits are private, since schemas are often drafted from the data."""
    given = field.get("constraints", {})
    limits = []
    if "enum" in given:
        limits.append(f"One of: {', '.join(given['enum'])}")
    if "minimum" in given:
        limits.append(f"From {given['minimum']} to {given['maximum']}")
    return {
        **{key: field.get(key) for key in ("name", "type", "description")},
        "marks": [mark for mark in ("required", "unique") if given.get(mark)],
        PRIVATE: {"limits": limits, "pattern": given.get("pattern")},
    }


def _profile(path: Path) -> Facts:
    from dqmill.tables import UnreadableFileError, profile_column, read_table

    try:
        cells = read_table(path, keep_all=True).cells
    except UnreadableFileError:
        return {"rows": None, "columns": {}}
    columns = {
        column.name: {
            "type": column.type,
            "filled": len(cells) - column.blanks,
            "distinct": column.distinct,
            PRIVATE: {
                "top": [[shortened(value, LONGEST_VALUE), count] for value, count in column.top],
                "odd": [[shortened(odd.example, LONGEST_VALUE), odd.count] for odd in column.odd],
                "histogram": column.histogram and vars(column.histogram),
            },
        }
        for column in map(profile_column, cells.column_names, cells.columns)
    }
    return {"rows": len(cells), "columns": columns}
