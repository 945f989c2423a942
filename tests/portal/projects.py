import csv
import json
from pathlib import Path

import pytest


class Portal:
    """A project in the working folder, written as a user of Data Quality CLI would."""

    def __init__(self, dq):
        self.dq = dq
        Path("data").mkdir()
        self.configure()
        self.write("publishers", [{"id": "roads", "title": "Roads"}])

    def configure(self, pipeline=None, batch=None, **keys):
        arguments = {"pipeline": pipeline or {}, "batch": batch or {}}
        config = {"allowed_hosts": ["127.0.0.1"], "goodtables": {"arguments": arguments}, **keys}
        Path("dq_config.json").write_text(json.dumps(config))

    def write(self, name, rows):
        with open(f"data/{name}.csv", "w", newline="") as file:
            writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
            writer.writeheader()
            writer.writerows(rows)

    def rows(self, name):
        with open(f"data/{name}.csv", newline="") as file:
            return list(csv.DictReader(file))

    def list(self, *sources):
        """Each is an address, a file's bytes, or a row whose `data` is one of those."""
        rows = []
        for number, source in enumerate(sources):
            row = source if isinstance(source, dict) else {"data": source}
            if isinstance(row["data"], bytes):
                Path(f"{number}.csv").write_bytes(row["data"])
                row = {**row, "data": f"{number}.csv"}
            rows.append(
                {"id": f"s{number}", "publisher_id": "roads", "created_at": "2020-03-15"} | row
            )
        self.write("sources", rows)

    def run(self, expect=0):
        result = self.dq("run", "dq_config.json")
        assert result.exit_code == expect, result.output
        return result

    def scores(self, *sources):
        if sources:
            self.list(*sources)
        self.run()
        last = self.rows("runs")[-1]["id"]
        return [int(row["score"]) for row in self.rows("results") if row["run_id"] == last]

    def snapshot(self):
        paths = [*Path("data").glob("*"), Path("dq_config.json")]
        return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture
def portal(dq, outside_the_example, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    return Portal(dq)
