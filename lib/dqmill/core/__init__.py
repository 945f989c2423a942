"""What every package needs: errors, settings, files, git and processes."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.core.committed import is_committed
    from dqmill.core.errors import (
        EXIT_COULD_NOT_RUN,
        EXIT_FAILED_CHECK,
        DqError,
        check_choice,
        explained,
        short_path,
    )
    from dqmill.core.files import (
        PARTIAL_SUFFIX,
        file_sum,
        md5_of_file,
        replacing,
        unused_name,
        write_whole,
    )
    from dqmill.core.globs import files_under, is_glob, is_hidden, list_folder, matches, split_glob
    from dqmill.core.progress_bars import progress
    from dqmill.core.redaction import HIDDEN, has_login, hidden, redact, without_secrets
    from dqmill.core.versions import VERSION_FIELD, VERSIONS, require_known

__getattr__ = on_first_use(__name__)
