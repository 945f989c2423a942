"""Record linkage: candidates, a scorer, constraints and verdicts, links or clusters, stable ids."""

from typing import TYPE_CHECKING

from dqmill.lazy import on_first_use

if TYPE_CHECKING:
    from dqmill.match.constraints import AtMostOne as AtMostOne
    from dqmill.match.described.matcher import ThresholdMatcher as ThresholdMatcher
    from dqmill.match.learn import Plan as Plan
    from dqmill.match.learn import dedupe as dedupe
    from dqmill.match.learn import link as link
    from dqmill.match.ledger import assign_ids as assign_ids
    from dqmill.match.ledger import clusters_from_pairs as clusters_from_pairs
    from dqmill.match.ledger import read_ledger as read_ledger
    from dqmill.match.result import Matches as Matches

_NAMES_BY_MODULE = {
    "datamatch": [
        *("ColumnsIndex", "MultiIndex", "NoopIndex", "DissimilarFilter", "NonOverlappingFilter"),
        *("AbsoluteNumericalSimilarity", "RelativeNumericalSimilarity"),
        *("DateSimilarity", "StringSimilarity", "Swap", "Variator", "RefuseToScoreException"),
        *("AbsoluteScorer", "AlterScorer", "MaxScorer", "MinScorer", "SimSumScorer"),
    ],
    "dqmill.match.constraints": ["AtMostOne"],
    "dqmill.match.described.matcher": ["ThresholdMatcher"],
    "dqmill.match.described.similarities": ["JaroWinklerSimilarity"],
    "dqmill.match.ledger": ["assign_ids", "clusters_from_pairs", "read_ledger"],
    "dqmill.match.learn": ["Plan", "dedupe", "link"],
    "dqmill.match.result": ["Matches"],
}
__all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)
__getattr__ = on_first_use(__name__, _NAMES_BY_MODULE)
