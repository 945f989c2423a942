"""The report's own pages, as the last build wrote them."""

from dqmill.serve.workbench import page, workbench
from flask import Blueprint, Response, abort, send_from_directory, url_for

screen = Blueprint("report", __name__, url_prefix="/report")


@screen.get("/")
@screen.get("/<name>")
def index(name: str = "index.html") -> Response | str:
    folder = workbench().project.state_dir / "report"
    if not (folder / "index.html").is_file():
        return page("no_report", "Report")
    if "\0" in name or (folder / name).is_symlink() or not (folder / name).is_file():
        abort(404)
    if not name.endswith(".html"):
        return send_from_directory(folder, name)
    way_back = f'<a href="{url_for("home.index")}">← Workbench</a></nav>'
    text = (folder / name).read_text("utf-8").replace("</nav>", way_back, 1)
    return Response(text, mimetype="text/html")
