"""From each page's grids to whole tables."""

from dqmill.notes import counted
from dqmill.pdf.ending import ending_of
from dqmill.pdf.furniture import without_furniture
from dqmill.pdf.growing import Growing
from dqmill.pdf.layout.wording import CAPTION, is_figure
from dqmill.pdf.shapes import Grid, Page, Stray
from dqmill.pdf.table import Extraction

_NEAR = 25


def stitch(source: str, pages: dict[int, Page]) -> Extraction:
    result = Extraction(source)
    # A sheet too wide for the paper is printed in parts. The part last added to is at the end.
    parts: list[Growing] = []
    for number, page in sorted(without_furniture(pages).items()):
        ending = None
        if table := _due(parts, number):
            ending, page = ending_of(table.table, table.first.xs, page)
            if ending:
                _add(parts, table, ending, number, (0, list(range(len(ending.xs) - 1))))
        for position, grid in enumerate(page.grids):
            last = parts[-1] if parts else None
            if position == 0 and _continues(parts, grid, number):
                if parts[-1] is not last and not grid.header_rows:
                    page = page.remarking(f"taken as more rows of table {parts[-1].number}")
                continue
            table = Growing(grid, number, len(result.tables) + 1, result.doubts)
            result.tables.append(table.table)
            if position == 0 and parts and not ending and _lines_up(parts, table):
                remark = f"table {table.number} may be more columns of table {parts[0].number}"
                page, parts = page.remarking(remark), [*parts, table]
            else:
                parts = [table]
        _note(result, number, page, has_rows=bool(page.grids or ending))
    return result


def _due(parts: list[Growing], page: int) -> Growing | None:
    """The table that this page would go on with. Parts take turns, or each runs to its end."""
    turns = [len(part.table.grid_pages) for part in parts]
    if parts and parts[0].page == page - len(parts) and turns[0] <= turns[-1]:
        return parts[0]
    return parts[-1] if parts and parts[-1].page >= page - 1 else None


def _continues(parts: list[Growing], grid: Grid, page: int) -> bool:
    due = _due(parts, page)
    for table in dict.fromkeys(filter(None, [due, *parts[-1:]])):
        if fit := table.fit(grid, follows=table is due or table.page >= page - 1):
            _add(parts, table, grid, page, fit)
            return True
    return False


def _add(
    parts: list[Growing], table: Growing, grid: Grid, page: int, fit: tuple[int, list[int]]
) -> None:
    table.add(grid, page, *fit)
    parts.append(parts.pop(parts.index(table)))


def _lines_up(parts: list[Growing], table: Growing) -> bool:
    ys, others = table.first.ys, parts[0].first.ys
    return (
        len(ys) == len(others) > 10
        and all(abs(y - other) < 2 for y, other in zip(ys, others, strict=True))
        and all(part.table.columns != table.table.columns for part in parts)
        and not CAPTION.match(table.table.title)
    )


def _note(result: Extraction, number: int, page: Page, has_rows: bool) -> None:
    if has_rows and (lost := [s for s in page.strays if _looks_like_a_row(s, page.grids)]):
        example = lost[0].text[:60]
        page = page.remarking(f'{counted(len(lost), "row")} in no table, as in "{example}"')
    if page.remark:
        kind = result.unread if page.failed else result.remarks if has_rows else result.skipped
        kind[number] = page.remark


def _looks_like_a_row(stray: Stray, grids: list[Grid]) -> bool:
    if not grids:
        return len(stray.cells) > 1
    return sum(is_figure(text) for *_, text, _ in stray.cells) > 1 or any(
        grid.ys[0] - _NEAR < stray.y < grid.ys[-1] + _NEAR
        and len(stray.cells) >= max(3, (len(grid.xs) - 1) / 2)
        for grid in grids
    )
