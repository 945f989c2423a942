"""Bringing files in from the web or from local paths."""

from dqmill.core.lazy import on_first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dqmill.fetch.addresses import (
        former_address,
        has_scheme,
        host_of,
        is_listed,
        is_web_address,
        unique_file_name,
        url_digest,
        url_file_name,
    )
    from dqmill.fetch.client import Client
    from dqmill.fetch.downloads import Copies, download_all
    from dqmill.fetch.errors import Cause, FetchError
    from dqmill.fetch.folder import fetch
    from dqmill.fetch.limits import Limits

__all__ = ["fetch"]
__getattr__ = on_first_use(__name__)
