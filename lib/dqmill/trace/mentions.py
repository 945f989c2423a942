"""The rows of a project's built tables that carry an entity's id."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dqmill.core import DqError
from dqmill.project import Project
from dqmill.query import Catalogue, copy_of, cursor_on

Cells = dict[str, str]
_ID_COLUMN = re.compile(r"(.*[_ ])?u?id", re.IGNORECASE)
# An id of this length, such as a hash, is in no two tables by chance.
_UNMISTAKABLE_LENGTH = 12


@dataclass
class Mentions:
    area: str
    table: str
    # The column that holds the id.
    column: str
    rows: list[Cells]
    # Whether the table has a row for each entity, and so holds the fused values.
    is_of_entities: bool


def id_places(project: Project, columns: Sequence[str]) -> list[int]:
    """The columns that are named after a ledger, as `assign_ids` names them."""
    names = {"entity_id", *(f"{path.stem}_id" for path in project.data_dir.glob("ledger/*.csv"))}
    return [place for place, name in enumerate(columns) if name.lower() in names]


def require_one_meaning(entity: str, mentions: Sequence[Mentions]) -> None:
    """Badge 42 and case 42 are not one person."""
    meanings = {
        f"{one.table}.{one.column}" if one.column.lower() == "id" else one.column.lower()
        for one in mentions
    }
    if len(meanings) > 1 and len(entity) < _UNMISTAKABLE_LENGTH:
        places = ", ".join(dict.fromkeys(f"{one.table}.{one.column}" for one in mentions))
        advice = "Give a name, or an id that `resolve` or `assign_ids` issued."
        raise DqError(f'"{entity}" may mean different things in {places}.', advice=advice)


def mentions_of(project: Project, entity: str) -> Iterator[Mentions]:
    catalogue = Catalogue(project)
    for table in [*catalogue.tables("fuse"), *catalogue.tables("match")]:
        try:
            copy = copy_of(project, table)
        except DqError:
            continue  # A script may write anything there, and the checks say what is wrong.
        others = [at for at, name in enumerate(copy.columns) if _ID_COLUMN.fullmatch(name)]
        cells = ", ".join(f"c{at}" for at in range(len(copy.columns)))
        with cursor_on(copy) as connection:
            for place in id_places(project, copy.columns) or others:
                query = f"SELECT {cells} FROM copy.cells WHERE c{place} = ?"
                if not (found := connection.execute(f"{query} ORDER BY line", [entity]).fetchall()):
                    continue
                rows = [
                    dict(zip(copy.columns, (c or "" for c in row), strict=True)) for row in found
                ]
                is_key = len(rows) == 1 and connection.execute(
                    f"SELECT count(DISTINCT c{place}) FROM copy.cells"
                ).fetchone() == (copy.rows,)
                yield Mentions(table.area, table.name, copy.columns[place], rows, is_key)
                break
