"""The graph of a project's scripts, and the build that `make` drives. Standard library only."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.build.disk import Disk, is_settled
    from dqmill.build.ending import outline
    from dqmill.build.explain import as_text, why
    from dqmill.build.idle import Signature, signature
    from dqmill.build.layout import FETCHED, LEDGER, stages
    from dqmill.build.packages import Packages
    from dqmill.build.picture import as_svg
    from dqmill.build.plan import Plan
    from dqmill.build.starters import STARTERS, start_script
    from dqmill.build.template import write_project

__getattr__ = on_first_use(__name__)
