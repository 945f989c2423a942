import pytest


@pytest.fixture
def saved(tmp_path):
    """`saved(content)` is a file that holds these bytes, or this text as UTF-8."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def grid():
    """A table's header and rows as lists of text."""

    def of(table):
        columns = [column.to_pylist() for column in table.cells.columns]
        return [table.header, *([cell or "" for cell in row] for row in zip(*columns, strict=True))]

    return of
