"""The one kind of error that users see: where, what, and what to do next."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

EXIT_FAILED_CHECK = 1
EXIT_COULD_NOT_RUN = 2


class DqError(ValueError):
    """A fault in the user's files, settings or arguments. Shown without a traceback."""

    def __init__(
        self,
        problem: str,
        *,
        file: str | os.PathLike[str] | None = None,
        line: int | None = None,
        column: str | None = None,
        advice: str | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.file = None if file is None else os.fspath(file)
        self.line = line
        self.column = column
        self.advice = advice

    def __reduce__(self) -> tuple[object, ...]:
        """It comes back from a worker whole, whatever a subclass's `__init__` takes."""
        return _blank, (type(self), *self.args), vars(self)

    def __str__(self) -> str:
        place = [
            self.file and short_path(self.file),
            self.line is not None and f"line {self.line}",
            self.column is not None and f"column {self.column}",
        ]
        where = ", ".join(part for part in place if part)
        text = f"{where}: {self.problem}" if where else self.problem
        return f"{text}\n{self.advice}" if self.advice else text


def _blank(kind: type[DqError], *args: object) -> DqError:
    return kind.__new__(kind, *args)


def explained(error: OSError, advice: str | None = None) -> DqError:
    return DqError(f"{error.strerror or error}.", file=error.filename, advice=advice)


def short_path(path: str | os.PathLike[str]) -> str:
    """A path as people would type it from the working folder."""
    return os.fspath(path).removeprefix(os.getcwd() + os.sep)


def check_choice(argument: str, given: object, choices: "Sequence[object]") -> None:
    if given not in choices:
        raise DqError(f"{argument} must be one of {', '.join(map(repr, choices))}, not {given!r}.")
