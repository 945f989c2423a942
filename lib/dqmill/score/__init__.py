"""Scoring files and their publishers."""

from typing import TYPE_CHECKING

from dqmill.lazy import on_first_use
from dqmill.score.layout import scaffold
from dqmill.score.settings import DEFAULT_CONFIG

if TYPE_CHECKING:
    from dqmill.score.generators import BaseGenerator
    from dqmill.score.stage import score_files

__all__ = ["DEFAULT_CONFIG", "BaseGenerator", "scaffold", "score_files"]

# These load on first use, so that `dq init` waits for neither pandas nor requests.
__getattr__ = on_first_use(__name__, {".generators": ["BaseGenerator"], ".stage": ["score_files"]})
