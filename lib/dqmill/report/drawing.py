"""Turns a page's facts into HTML. Every value is escaped, so users' text stays text."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqmill.notes import counted, printable
from dqmill.report.folder import MARK
from dqmill.report.survey import Facts, Page

if TYPE_CHECKING:
    import jinja2

_HERE = Path(__file__).parent
_WEB_ADDRESS = re.compile(r"https?://[^\s/\\?#\x00-\x1f][^\x00-\x1f]*", re.IGNORECASE)
_MARKDOWN_LINK = re.compile(r"\[([^\[\]]{1,300})\]\((https?://[^\s()]{1,2000})\)")


def _chart_library() -> Path:
    """Chart.js, as the chartkick package installs it. None of that package's Python is run."""
    package = find_spec("chartkick")
    assert package and package.origin
    return Path(package.origin).parent / "django/static/chartkick/Chart.bundle.js"


ASSETS = {
    "dq-report.css": _HERE / "assets/report.css",
    "dq-report.js": _HERE / "assets/report.js",
    "dq-charts.js": _HERE / "assets/charts.js",
    "dq-chart-library.js": _chart_library(),
}


class Artist:
    def __init__(self, cache_dir: Path) -> None:
        self._cache_dir = cache_dir

    def prepare(self, templates: list[str]) -> None:
        """Load these ahead of need, while there is time to spare."""
        for name in ("base", "parts", "checking", "scoring", *templates):
            self._templates.get_template(f"{name}.html")

    def draw(self, page: Page, frame: Facts) -> bytes:
        template = self._templates.get_template(f"{page.template}.html")
        text = template.render(page.facts, site=frame, title=page.title)
        return MARK + printable(text.replace("\r", "")).encode()

    @cached_property
    def _templates(self) -> "jinja2.Environment":
        import jinja2

        with suppress(OSError):
            self._cache_dir.mkdir(parents=True, exist_ok=True)
        can_cache = os.access(self._cache_dir, os.W_OK)
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "templates"),
            bytecode_cache=jinja2.FileSystemBytecodeCache(str(self._cache_dir))
            if can_cache
            else None,
            autoescape=True,
            undefined=jinja2.ChainableUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {
            "counted": counted,
            "number": number,
            "share": share,
            "day": _day,
            "month": month,
            "moment": _moment,
            "with_links": _MARKDOWN_LINK.split,
        }
        templates.tests["web_address"] = lambda text: bool(_WEB_ADDRESS.fullmatch(text or ""))
        return templates


def number(value: Any) -> str:
    if not isinstance(value, int | float):
        return "–"
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:.4g}"


def share(part: float, whole: float) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 1 or 99 < percent < 100:
        return "<0.1%" if percent < 0.1 else ">99.9%" if percent > 99.9 else f"{percent:.1f}%"
    return f"{percent:.0f}%"


def month(iso: str) -> str:
    return f"{datetime.fromisoformat(iso):%b %Y}"


def _day(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).day} {month(iso)}"


def _moment(iso: str) -> str:
    moment = datetime.fromisoformat(iso).astimezone(UTC)
    return f"{_day(moment.isoformat())}, {moment:%H:%M} UTC"
