"""Keeping passwords and tokens out of what is shown, stored and sent."""

import os
import re
from typing import Any

HIDDEN = "***"
_NAME = r"(?:passw(?:or)?d|secret|token|(?:api|access|account|private)[_-]?key)"
_IS_SECRET = re.compile(rf"{_NAME}(?![a-z])", re.IGNORECASE)
_IN_TEXT = re.compile(
    rf"""(://[^\s:/]*:)(?!\d+[/?])\S{{1,500}}(?=@)
    | ({_NAME}=)(?:'[^'\n]*'|"[^"\n]*"|[^\s&;,)'"]+)
    | (\bBearer\ )[\w.~+/=-]{{8,}}""",
    re.IGNORECASE | re.VERBOSE,
)
_SECRET_PARAMETER = re.compile(
    r"([?&;][^=&#]{0,40}(?:key|token|secret|pass(?:word|wd)?|pwd|jwt|session"
    r"|sig(?:nature)?|auth(?:orization)?|credentials?)"
    r"(?:[_-]?id)?=)[^&#\s]*",
    re.IGNORECASE,
)
_CREDENTIALS = re.compile(r"(?<=://)[^/?#\s]*@")
# A shorter value, such as TOKEN_MODE=on, would hide ordinary words.
_SHORTEST = 8


def has_login(text: str) -> bool:
    return _CREDENTIALS.search(text) is not None


def redact(text: str) -> str:
    """An address without its password, and without parameters that look like secrets."""
    return _SECRET_PARAMETER.sub(r"\1***", _CREDENTIALS.sub("", text))


def without_secrets(text: str) -> str:
    """Hides a URL's password, `password=...`, and the values of variables such as `PGPASSWORD`."""
    for name, value in os.environ.items() if text else ():
        if len(value) >= _SHORTEST and value in text and _holds_secret(name):
            text = text.replace(value, HIDDEN)
    return _IN_TEXT.sub(lambda found: f"{found[found.lastindex or 0]}{HIDDEN}", text)


def hidden(value: Any, name: str = "") -> Any:
    """The same for what JSON holds, where a key can also mark a secret."""
    if isinstance(value, dict):
        return {key: hidden(one, key) for key, one in value.items()}
    if isinstance(value, list):
        return [hidden(one, name) for one in value]
    if isinstance(value, str):
        return HIDDEN if _IS_SECRET.search(name) else without_secrets(value)
    return value


def _holds_secret(variable: str) -> bool:
    is_place = variable.upper().endswith(("_FILE", "_PATH", "_DIR"))
    return not is_place and ("WEBHOOK" in variable.upper() or bool(_IS_SECRET.search(variable)))
