"""Which environment variables a running script uses, as against those that libraries read."""

import os
from collections.abc import Callable

from dqmill.build.messages import RunRequest
from dqmill.build.variables import WHOLE_ENVIRONMENT, is_of_the_session


class VariableWatch:
    def __init__(
        self, job: RunRequest, is_the_scripts_call: Callable[[], bool], tell: Callable[[str], None]
    ) -> None:
        self._spelled, self._is_the_scripts_call, self._tell = job.words, is_the_scripts_call, tell
        self._noted: set[str] = set()

    def read_one(self, given: object, *_: object) -> None:
        """What a library reads for itself counts only if the script spells it out."""
        if not isinstance(given, str | bytes) or (name := os.fsdecode(given)) in self._noted:
            return
        is_singled_out = WHOLE_ENVIRONMENT not in self._noted and not is_of_the_session(name)
        if name in self._spelled or (is_singled_out and self._is_the_scripts_call()):
            self._note(name)

    def read_all(self, *_: object) -> None:
        if WHOLE_ENVIRONMENT not in self._noted and self._is_the_scripts_call():
            self._note(WHOLE_ENVIRONMENT)

    def _note(self, name: str) -> None:
        self._noted.add(name)
        self._tell(name)
