from fetch.loopback import serve, server  # noqa: F401
