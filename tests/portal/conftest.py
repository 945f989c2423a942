from fetch.loopback import serve, server  # noqa: F401
from portal.projects import portal  # noqa: F401
