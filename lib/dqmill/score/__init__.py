"""Scoring files and their publishers."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.portal import DEFAULT_CONFIG, BaseGenerator, scaffold
    from dqmill.score.deploy import Deployment
    from dqmill.score.formula import FULL_SCORE
    from dqmill.score.history import (
        load_results,
        moment_of,
        newest_results,
        performance_rows,
        score_in,
    )
    from dqmill.score.running import run
    from dqmill.score.stage import score_files

__all__ = ["DEFAULT_CONFIG", "BaseGenerator", "scaffold", "score_files"]
__getattr__ = on_first_use(__name__)
