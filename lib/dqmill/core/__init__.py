"""What every package needs: errors, settings, files, git and processes."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.core.config_keys import BUILD_AND_CHECK_KEYS, unknown_key_warnings
    from dqmill.core.document_text import QUOTE_IT, YAML_ENDINGS, once_each, read_document
    from dqmill.core.documents import Between, Node, OneOf, as_node, load_document
    from dqmill.core.errors import (
        EXIT_COULD_NOT_RUN,
        EXIT_FAILED_CHECK,
        DqError,
        check_choice,
        explained,
        short_path,
    )
    from dqmill.core.fetch_manifest import Manifest, load_manifest, manifest_entry, save_manifest
    from dqmill.core.files import (
        PARTIAL_SUFFIX,
        file_sum,
        holds,
        md5_of_file,
        remove_partials,
        replacing,
        unused_name,
        write_together,
        write_whole,
    )
    from dqmill.core.git import Git, is_committed
    from dqmill.core.globs import files_under, is_glob, is_hidden, list_folder, matches, split_glob
    from dqmill.core.locks import exclusive, locked
    from dqmill.core.processes import (
        Worker,
        WorkerDiedError,
        can_fork,
        forked,
        in_parallel,
        usable_cores,
        workers_for,
    )
    from dqmill.core.progress_bars import progress
    from dqmill.core.redaction import HIDDEN, has_login, hidden, redact, without_secrets
    from dqmill.core.signals import on_stop_signals
    from dqmill.core.spelling import choose_from, did_you_mean, nearest
    from dqmill.core.startup import tuned_for_loading, tuned_for_one_run
    from dqmill.core.versions import VERSION_FIELD, VERSIONS, require_known

__getattr__ = on_first_use(__name__)
