"""`dq add`: from publishers' files to a table's scripts, hand tables and schema."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from dqmill import clean
from dqmill.add import scripts
from dqmill.add.arrivals import RAW, Arrival, held_files, receive
from dqmill.add.cells import cleaner_for, draft_cells, names_in
from dqmill.add.draft import Draft
from dqmill.add.entities import link_to_entity
from dqmill.add.headers import draft_headers, layouts_of, propose_columns
from dqmill.add.layouts import Layout
from dqmill.add.questions import hand_folder, tally
from dqmill.add.repeats import dating_of, doubt_repeats, doubt_summaries
from dqmill.add.schemas import Schemas, rules_for
from dqmill.add.scripts import Dating, Script
from dqmill.build import FETCHED, BuildPlan, require_script_name
from dqmill.clean import DROP, READ, Part, Question, file_answer, header_identity, read_parts, some
from dqmill.core import DqError, Git, holds, locked, short_path, write_together
from dqmill.notes import counted
from dqmill.project import Project
from dqmill.rules import DatavalidSchema
from dqmill.tables import TRACE_COLUMNS

MOST_COLUMNS = 500
_NUMERIC_RULES = ("float", "integer", "range")


@dataclass(frozen=True)
class Added:
    """What `add` did, or would do. `headers` gives each file's headers their column or None."""

    table: str
    headers: dict[str, dict[str, str | None]]
    new_files: int
    known_files: int
    layouts: int
    rows: int
    columns: list[str]
    lacking: list[str]
    dropped: list[str]
    names: dict[str, str]
    questions: list[Question]
    written: list[Path]
    entity: str | None
    dry_run: bool

    def __str__(self) -> str:
        added, wrote = ("Would add", "Would write") if self.dry_run else ("Added", "Wrote")
        lines = [
            f"{added} {counted(self.new_files, 'file')} to {self.table}, which has "
            f"{counted(self.rows, 'row')} in {counted(self.layouts, 'layout')}.",
            self.known_files
            and f"It has the bytes of {counted(self.known_files, 'file')} already.",
            f"Columns: {', '.join(self.columns)}.",
            self.lacking and f"No file seems to have {', '.join(self.lacking)}.",
            self.dropped and f"Dropped: {some(self.dropped, 6)}.",
            self.written and f"{wrote} {', '.join(map(short_path, self.written))}.",
        ]
        for plural, entity in (("people", "person"), ("organisations", "organisation")):
            columns = [column for column, named in self.names.items() if named == plural]
            if columns and not self.entity:
                lines.append(
                    f"There are {plural} in {', '.join(columns)}. "
                    f"To link them: dq add --table {self.table} --entity {entity}"
                )
        if self.questions:
            lines.append(f"Undecided: {tally(self.questions)}. `dq undecided` lists them.")
        lines.append("Nothing was changed." if self.dry_run else "Next, run `make`.")
        return "\n".join(str(line) for line in lines if line)


def add(
    files: "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]",
    table: str,
    *,
    columns: Sequence[str] | None = None,
    entity: str | None = None,
    dry_run: bool = False,
    project: Project | None = None,
) -> Added:
    """Add files, folders or URLs to a table. The project changes in one step, or not at all."""
    project = project or Project.find()
    given = [os.fspath(one) for one in ([files] if isinstance(files, str | os.PathLike) else files)]
    require_script_name(table)
    if not dry_run and not project.config_file.exists():
        raise DqError("This folder is no project yet.", advice="Run `dq init` first.")
    alone = nullcontext() if dry_run else locked(project.state_dir / "add.lock")
    with alone, tempfile.TemporaryDirectory() as scratch:
        addition = _Addition(project, table, columns)
        arrivals = receive(given, project, table, addition.addresses(), Path(scratch, "fetched"))
        added = addition.run(arrivals, entity, dry_run, Path(scratch))
    if not dry_run:
        _keep_originals_from_git(arrivals, project)
    return added


def _keep_originals_from_git(arrivals: list[Arrival], project: Project) -> None:
    """`git add .` would publish those that were saved inside the project."""
    root, data = project.root.resolve(), project.data_dir.resolve()
    places = (Path(one.given).resolve() for one in arrivals if not one.url)
    if inside := [one for one in places if one.is_relative_to(root) and data not in one.parents]:
        with suppress(DqError, OSError):
            Git(root).keep_out(inside)


class _Addition:
    def __init__(self, project: Project, table: str, asked: Sequence[str] | None) -> None:
        self.project, self.table = project, table
        self.paths = {s: project.root / s / f"{table}.py" for s in ("fetch", "clean", "fuse")}
        self.scripts = {stage: Script(path) for stage, path in self.paths.items() if path.exists()}
        self.schemas = Schemas(project.data_dir / "datavalid.yml")
        self.schema = self.schemas.of(table)
        self.plan = BuildPlan(project)
        self.draft = Draft(hand_folder(project, table))
        self.asked = None if asked is None else _checked(asked)
        self.row_id: str | None = None
        self._require_free_name()

    def addresses(self) -> dict[str, str]:
        texts = self.scripts["fetch"].texts("SOURCES") if "fetch" in self.scripts else []
        return dict(zip(texts[: len(texts) // 2], texts[len(texts) // 2 :], strict=False))

    def run(
        self, arrivals: list[Arrival], entity: str | None, dry_run: bool, scratch: Path
    ) -> Added:
        new = {one.name: one for one in arrivals if one.is_new}
        paths = held_files(self.project, self.table) | {n: one.path for n, one in new.items()}
        if not paths:
            raise DqError(f"The table {self.table} has no files.", advice="Name some to add.")
        decisions = self.draft.decisions
        parts_of = {name: read_parts(name, paths[name], decisions) for name in sorted(paths)}
        parts = [part for some_parts in parts_of.values() for part in some_parts]
        arriving = {part.name for name in new for part in parts_of[name]}
        renamed = {part.name for n, one in new.items() if one.is_renamed for part in parts_of[n]}
        doubt_repeats(parts, arriving, renamed, self.draft)
        doubt_summaries(parts, arriving, self.draft)
        layouts = layouts_of(self._usable(parts), arriving, decisions)
        columns = self._columns(layouts)
        samples = draft_headers(layouts, columns, arriving, self.draft)
        if "clean" in self.scripts:
            cleaners = self.scripts["clean"].cleaners(columns, clean.__all__)
        else:
            numeric = _numeric_columns(self.schema)
            cleaners = {c: cleaner_for(c, samples.get(c, []), c in numeric) for c in columns}
        script = self.scripts.get("clean")
        dating = script.dating(columns) if script else dating_of(cleaners, samples)
        rows, questions = draft_cells(parts, cleaners, samples, dating, self.draft)
        names = {c: named for c in columns if (named := names_in(c, samples.get(c, [])))}
        contents = self.draft.contents() | self._scripts(new.values(), paths, cleaners, dating)
        if not (self.schema and "clean" in self.scripts):
            self.schemas.ensure(self.table, rules_for(cleaners))
        if entity:
            contents |= link_to_entity(entity, self.table, self.plan, contents, self.schemas)
        contents[self.schemas.path] = self.schemas.to_bytes()
        contents = {path: content for path, content in contents.items() if not holds(path, content)}
        if not dry_run:
            self._write(contents, new.values(), scratch)
        headers = {
            one.given + part.name.removeprefix(one.name): self._mapping(part)
            for one in arrivals
            for part in parts_of.get(one.name, [])
        }
        dropped = Counter(
            header
            for part in parts
            for header in (part.headers if part.name in arriving else [])
            if (row := decisions.for_header(header, part.name)) and row.answer == DROP
        )
        written = dict.fromkeys(p.parent if p.parent == decisions.folder else p for p in contents)
        return Added(
            self.table,
            headers,
            new_files=len(new),
            known_files=len(arrivals) - len(new),
            layouts=len({tuple(map(header_identity, layout.headers)) for layout in layouts}),
            rows=rows,
            columns=columns,
            lacking=[column for column in columns if column not in samples],
            dropped=[header for header, _ in dropped.most_common()],
            names={} if f"clean/{self.table}.csv" in self._linked() else names,
            questions=questions,
            written=list(written),
            entity=entity,
            dry_run=dry_run,
        )

    def _linked(self) -> set[str]:
        """The files that are read by a script that keeps a ledger."""
        steps = (
            step for name, step in self.plan.graph.writers.items() if name.startswith("ledger/")
        )
        return {name for step in steps for name in step.inputs}

    def _require_free_name(self) -> None:
        advice = "Add the files to a table of another name."
        if "clean" in self.scripts and not self.scripts["clean"].calls("Intake"):
            problem = "This script exists, and does not read its files through an Intake."
            raise DqError(problem, file=self.paths["clean"], advice=advice)
        graph = self.plan.graph
        for stage in () if "clean" in self.scripts else ("clean", "fuse"):
            output, own = f"{stage}/{self.table}.csv", f"{stage}/{self.table}.py"
            if (step := graph.writers.get(output)) and step.path != own:
                raise DqError(f"{step.path} writes {output} already.", advice=advice)
        if "fuse" in self.scripts and not (
            "clean" in self.scripts or self.scripts["fuse"].names(f"clean/{self.table}.csv")
        ):
            problem = f"This script exists, and makes {self.table} from other files."
            raise DqError(problem, file=self.paths["fuse"], advice=advice)

    def _usable(self, parts: list[Part]) -> list[Part]:
        usable = []
        for part in parts:
            if part.table is None or file_answer(self.draft.decisions, part.name) == DROP:
                continue
            if len(part.headers) > MOST_COLUMNS:
                problem = f"It has {len(part.headers):,} columns, and the limit is {MOST_COLUMNS}."
                raise DqError(problem, file=part.path, advice="Give it a script of its own.")
            usable += [part] * bool(len(part.table.lines))
        if not usable and "clean" not in self.scripts:
            error = next((part.error for part in parts if part.error), "")
            raise DqError(
                f"No file holds a table with rows, so nothing was added.\n{error}".strip()
            )
        return usable

    def _columns(self, layouts: list[Layout]) -> list[str]:
        """Those of the script, those asked for, those of the schema, or those of most files."""
        stated = (
            [c for c in self.schema.columns if c.name not in TRACE_COLUMNS] if self.schema else []
        )
        headers = {header_identity(header) for layout in layouts for header in layout.headers}
        for column in stated:
            is_own_id = column.name == f"{self.table}_id" and column.options.get("unique")
            is_given = header_identity(column.name) in headers or column.name in (self.asked or ())
            if is_own_id and not is_given:
                self.row_id = column.name
        if "clean" in self.scripts:
            columns, home = self.scripts["clean"].texts("COLUMNS"), self.paths["clean"]
        elif stated:
            columns, home = [c.name for c in stated if c.name != self.row_id], self.schemas.path
        else:
            return self.asked or propose_columns(layouts)
        if strangers := [name for name in self.asked or () if name not in columns]:
            advice = "Add them there first, or leave out --columns."
            raise DqError(f"The table lacks {some(strangers)}.", file=home, advice=advice)
        return columns if "clean" in self.scripts else self.asked or columns

    def _scripts(
        self,
        new: Iterable[Arrival],
        files: Iterable[str],
        cleaners: dict[str, str | None],
        dating: Dating | None,
    ) -> dict[Path, bytes]:
        table, made = self.table, dict[str, str | bytes]()
        urls = {one.name.rpartition("/")[2]: one.url for one in new if one.url}
        if urls and "fetch" in self.scripts:
            made["fetch"] = self.scripts["fetch"].extended("SOURCES", scripts.fetch_items(urls))
        elif urls:
            made["fetch"] = scripts.fetch_script(table, urls)
        folders = [top for top in (RAW, FETCHED) if any(n.startswith(f"{top}/") for n in files)]
        if script := self.scripts.get("clean"):
            unread = [top for top in folders if not script.names(f"{top}/{table}")]
            if items := [scripts.files_item(top, table) for top in unread]:
                made["clean"] = script.extended("FILES", items)
        else:
            made["clean"] = scripts.clean_script(table, folders, cleaners, dating)
        if "fuse" not in self.scripts and f"fuse/{table}.csv" not in self.plan.graph.writers:
            schema = self.schema.name if self.schema else table
            made["fuse"] = scripts.fuse_script(table, schema, self.row_id)
        return {
            self.paths[stage]: text.encode() if isinstance(text, str) else text
            for stage, text in made.items()
        }

    def _mapping(self, part: Part) -> dict[str, str | None]:
        decisions = self.draft.decisions
        is_read = file_answer(decisions, part.name) == READ
        rows = {header: decisions.for_header(header, part.name) for header in part.headers}
        return {
            header: row.answer if is_read and row and row.answer != DROP else None
            for header, row in rows.items()
        }

    def _write(self, contents: dict[Path, bytes], new: Iterable[Arrival], scratch: Path) -> None:
        """The files come last. After a kill, the same command therefore finishes the work."""
        copies: dict[Path, bytes | Path] = {
            self.project.data_dir / one.name: Path(shutil.copyfile(one.path, scratch / str(number)))
            for number, one in enumerate(new)
            if not one.url
        }
        for table in self.draft.tables.values():
            if table.was_edited():
                problem = "This file was changed just now, so nothing was added."
                raise DqError(problem, file=table.path, advice="Try again.")
        every = {**contents, **copies}
        absent = {folder for path in every for folder in path.parents if not folder.exists()}
        try:
            write_together(every)
        except BaseException:
            for folder in sorted(absent, reverse=True):
                with suppress(OSError):
                    folder.rmdir()
            raise


def _checked(columns: Sequence[str]) -> list[str]:
    names = [name.strip() for name in clean.as_list(columns) if name.strip() not in TRACE_COLUMNS]
    if not names or not all(name[:1].isalnum() and name.isprintable() for name in names):
        advice = "Give names that start with a letter or a digit, as in name,hire_date."
        raise DqError(f"These cannot be the columns: {some(columns)}.", advice=advice)
    if twice := [name for name, n in Counter(map(header_identity, names)).items() if n > 1]:
        raise DqError(f"A column is named twice: {some(twice)}.", advice="Name each once.")
    return names


def _numeric_columns(schema: DatavalidSchema | None) -> set[str]:
    columns = schema.columns if schema else []
    return {one.name for one in columns if any(map(one.options.get, _NUMERIC_RULES))}
