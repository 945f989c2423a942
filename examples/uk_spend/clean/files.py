"""What each file held: its rows, those that are not payments, and its own total."""

import pandas as pd
from dqmill import data, write
from dqmill.clean import parse_money
from dqmill.tables import UnreadableFileError, read_table

from lib.sources import is_nil_return, raw_tables


def account(path, member, left_out):
    """The facts about one table, and the line and reason of each row that is no payment."""
    try:
        table = read_table(path, member=member)
    except UnreadableFileError as error:
        if not left_out:
            raise
        return {"rows_in": 0, "remark": error.problem}, []
    aside = [(note.line, note.kind) for note in table.notes if note.set_aside]
    totals = [next(filter(None, note.cells[::-1])) for note in table.notes if note.kind == "total"]
    facts = {"rows_in": len(table.lines) + len(aside), "remark": left_out}
    if left_out:
        return facts, aside + [(line, "left_out") for line in table.lines]
    if totals:
        facts["stated_total"] = parse_money(pd.Series(totals), ".").sum()
    nil = is_nil_return(table.cells.to_pandas()).to_numpy()
    return facts, aside + [(line, "nil_return") for line in table.lines[nil]]


if __name__ == "__main__":
    files, set_aside = [], []
    for name, path, member, left_out in raw_tables():
        facts, rows = account(path, member, left_out)
        files.append({"source_file": name, **facts, "rows_set_aside": len(rows)})
        set_aside += [(name, line, reason) for line, reason in sorted(rows)]
    write(pd.DataFrame(files), data("clean/files.csv"))
    columns = ["source_file", "source_line", "reason"]
    write(pd.DataFrame(set_aside, columns=columns), data("clean/set_aside.csv"))
