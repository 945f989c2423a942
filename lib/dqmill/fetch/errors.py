"""Why a request gave no file, which decides whose fault that is."""

from enum import Enum, auto

from dqmill.core import DqError


class Cause(Enum):
    UNREACHABLE = auto()  # No connection was made: the host is down, or our network is.
    SILENT = auto()  # A connection, but no answer on it.
    BAD_ANSWER = auto()  # An error status, a cut-off body, a loop of redirects.
    BAD_ADDRESS = auto()
    PRIVATE = auto()
    LIMIT = auto()  # The file may be fine: it is past our limits, or we are past the server's.


class FetchError(DqError):
    """The problem is a phrase without the address, such as `HTTP 404`."""

    def __init__(self, problem: str, cause: Cause, *, retries: int = 0, wait: float = 0) -> None:
        super().__init__(problem)
        self.cause = cause
        self.retries = retries
        self.wait = wait

    @property
    def turns_us_away(self) -> bool:
        """The host takes no connection, or wants a longer pause than we will make."""
        return self.cause is Cause.UNREACHABLE or bool(
            self.wait and not self.retries and self.cause is Cause.LIMIT
        )

    @property
    def answered(self) -> bool:
        return self.cause in (Cause.BAD_ANSWER, Cause.LIMIT)
