"""Finished pages, kept by the content of their file so that a run can be resumed."""

import hashlib
import json
from pathlib import Path

import pypdfium2 as pdfium
from dqmill.core import file_sum, write_whole
from dqmill.pdf.document import PathLike
from dqmill.pdf.page import Options
from dqmill.pdf.shapes import Cell, Grid, Page, Stray
from dqmill.project import CONFIG_FILE, STATE_DIR, find_root


def cache_root(output: PathLike | None) -> Path | None:
    """The project's `.dq/pdf`. Outside a project, a hidden folder in the output, if any."""
    root = Path(find_root())
    if (root / CONFIG_FILE).exists():
        return root / STATE_DIR / "pdf"
    return None if output is None else Path(output, ".cache")


class PageCache:
    def __init__(self, root: Path, path: PathLike, options: Options) -> None:
        key = hashlib.sha256(f"{file_sum(path, 'sha256')} {options} {pdfium.PDFIUM_INFO}".encode())
        # Any change to the method makes earlier results stale.
        for source in sorted(Path(__file__).parent.rglob("*.py")):
            key.update(source.read_bytes())
        self.folder = root / key.hexdigest()[:32]

    def picture(self, number: int) -> Path:
        return self.folder / f"{number}.picture"

    def load(self, number: int) -> Page | None:
        try:
            grids, remark, strays, width = json.loads((self.folder / f"{number}.page").read_bytes())
            return Page(
                [Grid([Cell(*c) for c in cells], *rest) for cells, *rest in grids],
                remark,
                strays=[Stray(*stray) for stray in strays],
                width=width,
            )
        except (OSError, ValueError, TypeError):
            return None

    def store(self, number: int, page: Page) -> None:
        if not page.failed:
            kept = [page.grids, page.remark, page.strays, page.width]
            write_whole(self.folder / f"{number}.page", json.dumps(kept))
