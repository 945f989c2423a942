"""Record linkage: candidates, a scorer, constraints and verdicts, links or clusters, stable ids."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dqmill.match.constraints import AtMostOne as AtMostOne
    from dqmill.match.learn import dedupe as dedupe
    from dqmill.match.learn import link as link
    from dqmill.match.result import Matches as Matches

_NAMES_BY_MODULE = {
    "dqmill.match.constraints": ["AtMostOne"],
    "dqmill.match.learn": ["dedupe", "link"],
    "dqmill.match.result": ["Matches"],
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    """Load only the scorer that a script uses."""
    if name not in _MODULES:
        raise AttributeError(f"module 'dqmill.match' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
