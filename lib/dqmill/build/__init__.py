"""The graph of a project's scripts, and the build that `make` drives. Standard library only."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.build.client import LOCK_FILE
    from dqmill.build.disk import Disk, is_settled
    from dqmill.build.explain import graph_svg, graph_text, why
    from dqmill.build.idle import Signature, signature
    from dqmill.build.inbox import INBOX, is_sealed, rescue, seal
    from dqmill.build.layout import FETCHED, LEDGER, RAW, parts_name, stages
    from dqmill.build.outcome import GATE, gates_answer, last_outcome, outline
    from dqmill.build.plan import BuildPlan
    from dqmill.build.pointers import POINTER_SUFFIX, Pointers, pointer_name
    from dqmill.build.public import copy_raw
    from dqmill.build.scaffold import (
        SCRIPT_TEMPLATES,
        new_script,
        require_script_name,
        template_file,
        write_project,
    )
    from dqmill.build.stamps import Packages, Stamps

__getattr__ = on_first_use(__name__)
