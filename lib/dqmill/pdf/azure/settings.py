"""Azure's settings, from the environment or the project's `.env`."""

import os

from dqmill.core import DqError
from dqmill.pdf.extras import require_azure
from dqmill.project import Project


def settings(*names: str) -> list[str]:
    require_azure()
    from dotenv import dotenv_values

    file = Project.find().root / ".env"
    try:
        written = dotenv_values(file, encoding="utf-8-sig")
    except UnicodeError:
        raise DqError("This is not UTF-8 text.", file=file, advice="Save it as UTF-8.") from None
    values = [(os.environ.get(name) or written.get(name) or "").strip() for name in names]
    if missing := [name for name, value in zip(names, values, strict=True) if not value]:
        raise DqError(f"Set {' and '.join(missing)} here, or in the environment.", file=file)
    return values
