"""Adding a table to the script that resolves an entity, and starting one where there is none."""

import ast
from pathlib import Path

from dqmill.add.schemas import Schemas
from dqmill.add.scripts import Script, literal
from dqmill.build import BuildPlan, require_script_name
from dqmill.core import DqError

_RESOLVE = '''\
"""Which rows of these tables are about the same {entity}. The ledger keeps each one's id."""

from dqmill import data, read, write
from dqmill.clean import add_id
from dqmill.fuse import stack
from dqmill.match import resolve

LINK = ["source_file", "source_line", "{entity}_id"]

if __name__ == "__main__":
    tables = {{
        {item},
    }}
    for name, rows in tables.items():
        # A row is known by its cells, as its line goes to another when a file is replaced.
        cells = rows.columns.difference(LINK)
        tables[name] = add_id(rows, "row_key", cells, prefix=name + ":", repeats="number")
    found = resolve(tables, id="row_key", ledger=data("ledger/{entity}.csv"), prefix="{prefix}")
    found.save_pairs_to_excel(data("match/{entity}.xlsx"))
    links = [found.attach(name, "{entity}_id")[LINK] for name in tables]
    write(stack(links), data("match/{entity}.csv"))
    write(found.profiles, data("match/{entity}_profiles.csv"))
'''
_LIST = '''\
"""A row for each {entity}: the name that most of its rows give, and how many it has."""

from dqmill import data, read, write
from dqmill.fuse import arrange

if __name__ == "__main__":
    profiles = read(data("match/{entity}_profiles.csv")).astype({{"rows": int}})
    found = (
        profiles.sort_values("rows", ascending=False, kind="stable")
        .rename(columns={{"entity_id": "{entity}_id"}})
        .groupby("{entity}_id", as_index=False)
        .agg(name=("name", "first"), rows=("rows", "sum"))
    )
    write(arrange(found, "{entity}"), data("fuse/{entity}.csv"))
'''
_KEYED = (
    '.assign({name}=lambda rows: add_id(rows, "row_key", '
    'rows.columns.difference(["source_file", "source_line"]), '
    'prefix={prefix}, repeats="number")["row_key"])'
)
_JOIN = (
    'links = read(data("match/{entity}.csv"))',
    'rows = rows.merge(links, "left", ["source_file", "source_line"], validate="1:1")',
)


def link_to_entity(
    entity: str, table: str, plan: BuildPlan, drafted: dict[Path, bytes], schemas: Schemas
) -> dict[Path, bytes]:
    """The scripts to write or extend. `drafted` are those that are about to be written."""
    require_script_name(entity)
    root, writers = plan.project.root, plan.graph.writers
    item = f'{literal(table)}: read(data("clean/{table}.csv"))'
    if step := writers.get(f"ledger/{entity}.csv"):
        script = Script(root / step.path)
        if not (script.has("tables") and script.has("LINK")):
            return _extended_by_hand(script, table)
        is_listed = script.names(f"clean/{table}.csv")
        made = {} if is_listed else {script.path: script.extended("tables", [item])}
    else:
        made = _started(entity, table, item, plan)
        rules = {f"{entity}_id": "no_na: true, unique: true", "name": "", "rows": "integer: true"}
        schemas.ensure(entity, rules)
    path = root / "fuse" / f"{table}.py"
    fuse = Script(path, drafted.get(path))
    if not fuse.names(f"match/{entity}.csv"):
        made[path] = fuse.before_writing([line.format(entity=entity) for line in _JOIN])
        schemas.ensure(table, {f"{entity}_id": ""})
    return made


def _started(entity: str, table: str, item: str, plan: BuildPlan) -> dict[Path, bytes]:
    words = {"entity": entity, "item": item, "prefix": entity[0].upper()}
    made = {
        plan.project.root / stage / f"{entity}.py": template.format(**words).encode()
        for stage, template in (("match", _RESOLVE), ("fuse", _LIST))
    }
    is_written = any(f"{stage}/{entity}.csv" in plan.graph.writers for stage in ("match", "fuse"))
    if entity == table or is_written or any(path.exists() for path in made):
        raise DqError(
            f"{entity} is the name of a table or a script, and no script keeps its ledger.",
            advice="Give the entity, or the table, another name.",
        )
    return made


def _extended_by_hand(script: Script, table: str) -> dict[Path, bytes]:
    """A script of the user's own gets one more frame, if it lists them in its call."""
    if script.names(f"clean/{table}.csv"):
        return {}
    frame = f'read(data("clean/{table}.csv"))'
    for call in script.calls("resolve"):
        tables = script.value_of(call.args[0]) if call.args else None
        row_id = next((keyword.value for keyword in call.keywords if keyword.arg == "id"), None)
        is_named = isinstance(row_id, ast.Constant) and str(row_id.value).isidentifier()
        if isinstance(tables, ast.Dict) and is_named and row_id and script.calls("read"):
            name = ast.literal_eval(row_id)
            if any(map(script.is_path, tables.values)):
                break
            frame += _KEYED.format(name=name, prefix=literal(f"{table}:"))
            source = script.with_items(tables, [f"{literal(table)}: {frame}"])
            return {script.path: Script(script.path, source).importing("dqmill.clean", "add_id")}
    raise DqError(
        "This script keeps the entity's ledger, but has no list of tables that can be extended.",
        file=script.path,
        advice=f"Leave out --entity, and then give its `resolve` the table {frame} yourself.",
    )
