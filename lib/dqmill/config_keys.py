"""The keys of `dq_config.json`, so that a misspelt one does not go unnoticed."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from dqmill.core import VERSION_FIELD
from dqmill.notes import say

BUILD_AND_CHECK_KEYS = (
    *("data_dir", "stages", "encoding", "fetch", "allowed_hosts", VERSION_FIELD),
    *("allow_empty", "results_store", "webhook", "rule_timeout", "schedule"),
)
PORTAL_KEYS = (
    *("cache_dir", "source_file", "publisher_file", "result_file", "run_file", "performance_file"),
    *("datapackage_file", "report_dir", "remotes", "branch", "generator", "goodtables"),
    *("assess_timeliness", "timeliness"),
)


def warn_of_unknown(
    keys: Iterable[str], known: Collection[str] = (*BUILD_AND_CHECK_KEYS, *PORTAL_KEYS)
) -> None:
    for key in keys:
        if key not in known:
            likely = get_close_matches(key.lower(), known, n=1, cutoff=0.85)
            hint = f' Did you mean "{likely[0]}"?' if likely else ""
            say(f'Warning: the config key "{key}" is unknown and has no effect.{hint}')
