"""The record of every run of checks, the silences, and the webhook."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.store.silences import Silence, moment_from
    from dqmill.store.store import STORE_VARIABLE, Store

__getattr__ = on_first_use(__name__)
