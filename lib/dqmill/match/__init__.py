"""Record linkage: candidates, a scorer, constraints and verdicts, links or clusters, stable ids."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datamatch import (
        AbsoluteNumericalSimilarity,
        AbsoluteScorer,
        AlterScorer,
        ColumnsIndex,
        DateSimilarity,
        DissimilarFilter,
        MaxScorer,
        MinScorer,
        MultiIndex,
        NonOverlappingFilter,
        NoopIndex,
        RefuseToScoreException,
        RelativeNumericalSimilarity,
        SimSumScorer,
        StringSimilarity,
        Swap,
        Variator,
    )
    from dqmill.match.audit import SAMPLE_SIZE, Audit, current_audits
    from dqmill.match.comparisons.base import Comparison, Level
    from dqmill.match.constraints import AtMostOne
    from dqmill.match.entities.resolution import Resolution
    from dqmill.match.entities.resolving import resolve
    from dqmill.match.entities.stored import stored_resolutions
    from dqmill.match.files import match_files, resolve_files
    from dqmill.match.ids.assign import assign_ids
    from dqmill.match.ids.ledger import (
        IdChanges,
        fates,
        id_changes,
        ledgers_in,
        read_ledger,
        retired_ids,
    )
    from dqmill.match.ids.links import clusters_from_pairs
    from dqmill.match.learn.matching import dedupe, link
    from dqmill.match.learn.plan import Plan
    from dqmill.match.parts import files_to_commit, is_private
    from dqmill.match.recording import record_verdicts, undo_verdict
    from dqmill.match.result import Matches
    from dqmill.match.review.session import review_pairs
    from dqmill.match.review.stored import Answered, Doubt, StoredReview, read_review, review_files
    from dqmill.match.threshold.matcher import ThresholdMatcher
    from dqmill.match.threshold.similarities import JaroWinklerSimilarity
    from dqmill.match.verdicts import DIFFERENT, PROFILE, ROW, SAME, Mention, Verdict, read_verdicts

__all__ = [
    "AbsoluteNumericalSimilarity",
    "AbsoluteScorer",
    "AlterScorer",
    "AtMostOne",
    "ColumnsIndex",
    "Comparison",
    "DateSimilarity",
    "DissimilarFilter",
    "JaroWinklerSimilarity",
    "Level",
    "Matches",
    "MaxScorer",
    "MinScorer",
    "MultiIndex",
    "NonOverlappingFilter",
    "NoopIndex",
    "Plan",
    "RefuseToScoreException",
    "RelativeNumericalSimilarity",
    "Resolution",
    "SimSumScorer",
    "StringSimilarity",
    "Swap",
    "ThresholdMatcher",
    "Variator",
    "assign_ids",
    "clusters_from_pairs",
    "dedupe",
    "link",
    "read_ledger",
    "resolve",
]
__getattr__ = on_first_use(__name__)
