"""What another machine needs to build a project: `requirements.txt` and a CI workflow."""

import json
import re
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dqmill.core import Git

WORKFLOW = ".github/workflows/dataset.yml"
_HEADER = """\
# dqmill is on no package index, where that name would be someone else's. Keep its address.
# For a DVC remote on S3 or Google Cloud Storage, add dvc[s3] or dvc[gs].
"""
_LOCAL = "# Only this machine has that path. For CI, give git+https://HOST/PATH@COMMIT instead.\n"
_UNKNOWN = "file:///path/to/dqmill"


def workflow() -> str:
    text = (Path(__file__).parent / "templates" / "workflow.yml").read_text()
    return text.replace("PYTHON_VERSION", "{}.{}".format(*sys.version_info))


def requirements() -> str:
    """dqmill from where it was installed, and its own dependencies as they are installed."""
    address, pins = _UNKNOWN, []
    with suppress(metadata.PackageNotFoundError):
        installed = metadata.distribution("dqmill")
        address = _address(json.loads(installed.read_text("direct_url.json") or "{}"))
        for needed in (line for line in installed.requires or () if ";" not in line):
            name = re.split(r"[^\w.-]", needed)[0]
            with suppress(metadata.PackageNotFoundError):
                pins.append(f"{name}=={metadata.version(name)}\n")
    return "".join([_HEADER, f"dqmill @ {address}\n", _LOCAL * address.startswith("file:"), *pins])


def _address(origin: dict[str, object]) -> str:
    url, vcs = str(origin.get("url", _UNKNOWN)), origin.get("vcs_info")
    if isinstance(vcs, dict):
        return f"{vcs['vcs']}+{_without_login(url)}@{vcs['commit_id']}"
    folder = Path(unquote(urlsplit(url).path))
    if "dir_info" in origin and (folder / ".git").exists():
        git = Git(folder)
        remote = git.output("config", "remote.origin.url").strip()
        remote = re.sub(r"^(\w+@[^:/]+):/?", r"ssh://\1/", remote)
        is_pushed = git.output("branch", "--remotes", "--contains", "HEAD", "--list", "origin/*")
        if is_pushed and remote.startswith(("https://", "ssh://")):
            return f"git+{_without_login(remote)}@{git.commit_of('HEAD')}"
    return _without_login(url)


def _without_login(url: str) -> str:
    """ssh needs its user's name. Over HTTP, a name or a query can be a token."""
    return re.sub(r"^(https?://)[^/]*@", r"\1", url).partition("?")[0]
