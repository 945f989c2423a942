"""The workbench: a web application for one person, on her own machine."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.serve.app import create_app
    from dqmill.serve.server import Server

__getattr__ = on_first_use(__name__)
