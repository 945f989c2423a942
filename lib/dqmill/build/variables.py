"""Environment variables as the build remembers them. An idle `make` loads this, so it is light."""

import hashlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Stands for every variable, where a script goes through them all or hands them to a program.
WHOLE_ENVIRONMENT = "*"

# These differ from one terminal or run of Make to the next, and say nothing of the data.
_OF_THE_SESSION = {
    *("_", "SHLVL", "PWD", "OLDPWD", "COLUMNS", "LINES", "DISPLAY", "STY", "PS1", "PYTHON"),
    *("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "TERM", "COLORTERM", "WINDOWID"),
    *("DQ_BUILDING", "INVOCATION_ID", "JOURNAL_STREAM", "SECURITYSESSIONID", "WSL_INTEROP"),
}
_SESSION_PREFIXES = (
    *("MAKE_TERM", "SSH_", "TERM_", "TMUX", "XDG_SESSION_", "DBUS_", "XPC_", "WT_", "VSCODE_"),
    *("GNOME_TERMINAL_", "KONSOLE_", "ITERM_", "KITTY_", "ALACRITTY_", "WEZTERM_"),
)


def is_of_the_session(name: str) -> bool:
    return name in _OF_THE_SESSION or name.startswith(_SESSION_PREFIXES)


def variable_sum(name: str, environment: "Mapping[str, str]") -> str | None:
    """Enough of a sum to show a change, and too little to give a secret away."""
    value: object = environment.get(name)
    if name == WHOLE_ENVIRONMENT:
        value = sorted(item for item in environment.items() if not is_of_the_session(item[0]))
    if value is None:
        return None
    return hashlib.md5(ascii(value).encode(), usedforsecurity=False).hexdigest()[:8]
