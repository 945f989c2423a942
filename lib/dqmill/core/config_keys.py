"""The keys of `dq_config.json`, so that a misspelt one does not go unnoticed."""

from collections.abc import Collection, Iterable

from dqmill.core.spelling import choose_from
from dqmill.core.versions import VERSION_FIELD

BUILD_AND_CHECK_KEYS = (
    *("data_dir", "stages", "encoding", "fetch", "allowed_hosts", VERSION_FIELD),
    *("allow_empty", "results_store", "webhook", "rule_timeout", "schedule"),
)
PORTAL_KEYS = (
    *("cache_dir", "source_file", "publisher_file", "result_file", "run_file", "performance_file"),
    *("datapackage_file", "report_dir", "remotes", "branch", "generator", "goodtables"),
    *("assess_timeliness", "dead_hosts", "timeliness"),
)
CONFIG_KEYS = (*BUILD_AND_CHECK_KEYS, *PORTAL_KEYS, "site")


def unknown_key_warnings(keys: Iterable[str], known: Collection[str] = CONFIG_KEYS) -> list[str]:
    hints = {key: choose_from(key, known, otherwise="") for key in keys if key not in known}
    return [
        f'Warning: the config key "{key}" is unknown and has no effect. {hint}'.rstrip()
        for key, hint in hints.items()
    ]
