"""Rows for a table's hand tables, held in memory until everything can be written together."""

from pathlib import Path

from dqmill.clean import TOPICS, UNDECIDED, Decision, Decisions, Key, key_of, load_topic


class Draft:
    """`decisions` are those on the disk, with the drafted ones among them."""

    def __init__(self, folder: Path) -> None:
        self.tables = {kind: load_topic(folder, kind) for kind in TOPICS}
        self.decisions = Decisions(folder)
        self._drafted: dict[Key, dict[str, str]] = {}

    def put(self, kind: str, answer: str | None, /, **cells: str) -> None:
        """Add a row, or answer an undecided one. A decision is never changed."""
        key = key_of(kind, cells)
        earlier = self.decisions.rows.get(key)
        if not earlier or (answer and not earlier.answer):
            filled = {name: cell for name, cell in cells.items() if cell}
            self.decisions.put(kind, Decision(answer, filled))
            self._drafted[key] = cells | {TOPICS[kind].answer: answer or UNDECIDED}

    def contents(self) -> dict[Path, bytes]:
        """The files that are new or changed."""
        files = {}
        for kind, table in self.tables.items():
            drafted = {key: cells for key, cells in self._drafted.items() if key[0] == kind}
            if table.header and not drafted:
                continue
            table.add_columns(TOPICS[kind].columns)
            present = [(key_of(kind, row.values()), row) for row in table.rows]
            answered = [(key, row) for key, row in present if key in drafted]
            for key, row in answered:
                table.update(row, drafted[key])
            for key in sorted(drafted.keys() - dict(present), key=lambda key: _place(drafted[key])):
                table.append(drafted[key])
            is_whole = answered or not table.original.strip()
            content = table.to_bytes() if is_whole else table.appended(table.rows[len(present) :])
            files[table.path] = content
        return files


def _place(cells: dict[str, str]) -> tuple[object, ...]:
    """Questions first, and then column by column."""
    column = cells.get("column", "")
    where = cells.get("header", ""), cells.get("file", ""), cells.get("line", "").zfill(12)
    return UNDECIDED not in cells.values(), column.startswith("("), column, *where, str(cells)
