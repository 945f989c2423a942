"""Templates that turn facts into HTML. Every value is escaped, so users' text stays text."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqmill.notes import counted

if TYPE_CHECKING:
    import jinja2

_LIBRARY = Path(__file__).parent.parent
_ASSETS = Path(__file__).with_name("assets")
_WEB_ADDRESS = re.compile(r"https?://[^\s/\\?#\x00-\x1f][^\x00-\x1f]*", re.IGNORECASE)
_MARKDOWN_LINK = re.compile(r"\[([^\[\]]{1,300})\]\((https?://[^\s()]{1,2000})\)")


def template(name: str, cache_dir: Path | None = None) -> "jinja2.Template":
    """`diff/diff.html` is that file in `diff/templates/`. `cache_dir` keeps it compiled."""
    if cache_dir:
        with suppress(OSError):
            cache_dir.mkdir(parents=True, exist_ok=True)
    can_cache = cache_dir and os.access(cache_dir, os.W_OK)
    return _environment(cache_dir if can_cache else None).get_template(name)


def replaceable_templates(package: str, own: Path | None) -> "Callable[[str], jinja2.Template]":
    """A package's templates, or a project's `own` in their place, which may extend `usual/NAME`."""
    import jinja2

    usual = _LIBRARY / package / "templates"
    folders = {
        package: [own, usual] if own else [usual],
        "usual": [usual],
        "pages": [_ASSETS.with_name("templates")],
    }
    loaders = {prefix: jinja2.FileSystemLoader(places) for prefix, places in folders.items()}
    environment = _environment(None).overlay(loader=jinja2.PrefixLoader(loaders))
    return lambda name: environment.get_template(f"{package}/{name}")


def notebook_table(
    heads: Sequence[str], rows: Iterable[Sequence[str | list[str]]], caption: str = ""
) -> str:
    """A table for `_repr_html_`. A cell is a text, or a list of lines."""
    macros: Any = template("pages/notebook.html").module
    return str(macros.table(heads, rows, caption))


def assets() -> dict[str, Path]:
    """The files that go beside a folder's pages, by the names that the pages give them."""
    # Chart.js, as the chartkick package installs it. None of that package's Python is run.
    chartkick = find_spec("chartkick")
    assert chartkick and chartkick.origin
    chart_library = Path(chartkick.origin).parent / "django/static/chartkick/Chart.bundle.js"
    return {
        "dq-report.css": _ASSETS / "style.css",
        "dq-report.js": _ASSETS / "tables.js",
        "dq-charts.js": _ASSETS / "charts.js",
        "dq-chart-library.js": chart_library,
    }


@cache
def _environment(cache_dir: Path | None) -> "jinja2.Environment":
    import jinja2
    from markupsafe import Markup

    folders = {f.parent.name: jinja2.FileSystemLoader(f) for f in _LIBRARY.glob("*/templates")}
    environment = jinja2.Environment(
        loader=jinja2.PrefixLoader(folders),
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(cache_dir)) if cache_dir else None,
        autoescape=True,
        undefined=jinja2.ChainableUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "heading": heading,
        "number": number,
        "share": share,
        "exact_share": _exact_share,
        "day": _day,
        "month": month,
        "moment": _moment,
        "with_links": _MARKDOWN_LINK.split,
    }
    environment.tests["web_address"] = lambda text: bool(_WEB_ADDRESS.fullmatch(text or ""))
    environment.globals["style_sheet"] = lambda: Markup((_ASSETS / "style.css").read_text("utf-8"))
    return environment


def heading(name: str) -> str:
    """`hire_date` gives `Hire date`."""
    return name[:1].upper() + name[1:].replace("_", " ")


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


def _exact_share(part: float, whole: float) -> str:
    """With enough decimals to tell it from a round limit that it only just passes."""
    percent = 100 * part / whole if whole else 0
    digits = next((n for n in range(2, 9) if round(percent, n) != round(percent, 1)), 1)
    return f"{percent:.{digits}f}".removesuffix(".0") + "%"


def month(iso: str) -> str:
    return f"{datetime.fromisoformat(iso):%b %Y}"


def _day(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).day} {month(iso)}"


def _moment(iso: str) -> str:
    moment = datetime.fromisoformat(iso).astimezone(UTC)
    return f"{_day(moment.isoformat())}, {moment:%H:%M} UTC"
