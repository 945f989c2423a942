"""Running suites on their cron lines, through APScheduler."""

import re
import subprocess
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

from apscheduler.schedulers.blocking import BlockingScheduler
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger
from dqmill.check.python.discovery import Catalogue
from dqmill.core import DqError
from dqmill.notes import say
from dqmill.project import Project

DEFAULT_SCHEDULE = "0 8 * * *"
_WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Schedule:
    """Every suite, or the suites and checks that are named. `cron` overrules their own lines.

    `command` is the program that runs one of them, given its name.
    """

    def __init__(self, command: Sequence[str], names: Sequence[str], cron: str | None) -> None:
        self._command = command
        self._project = Project.find()
        catalogue = Catalogue(self._project)
        suites, checks = catalogue.select(names) if names else (catalogue.suites, [])
        default = self._project.setting("schedule", DEFAULT_SCHEDULE)
        own = {s.__name__: catalogue.attempt(s.__name__, "suite_config", _line, s) for s in suites}
        own |= dict.fromkeys(check.__name__ for check in checks)
        for fault in catalogue.faults:
            raise DqError(str(fault.results[0].found), file=fault.source)
        if not own:
            raise DqError("There is no suite to schedule.", advice="Define one, or name a check.")
        self._lines = {name: str(cron or line or default) for name, line in own.items()}
        self._triggers = {name: trigger(line) for name, line in self._lines.items()}

    def text(self) -> str:
        now = datetime.now().astimezone()
        return "\n".join(
            f"{name}: {line}, next at {self._triggers[name].get_next_fire_time(None, now)}"
            for name, line in self._lines.items()
        )

    def serve(self) -> None:
        """Until interrupted. A suite never overlaps itself, and missed runs make one late run."""
        rules = {"coalesce": True, "max_instances": 1, "misfire_grace_time": None}
        scheduler = BlockingScheduler(job_defaults=rules)
        for name, when in self._triggers.items():
            scheduler.add_job(self._run, when, [name], name=name)
        scheduler.start()

    def _run(self, name: str) -> None:
        """In a new process, which reads the checks as they are now."""
        say(f"{datetime.now():%Y-%m-%d %H:%M:%S} Running {name}.")
        subprocess.run([*self._command, name], cwd=self._project.root, stdin=subprocess.DEVNULL)


def trigger(line: str) -> Any:
    """A line as cron reads it. APScheduler alone would take weekday 0 for Monday."""
    try:
        parts = _NICKNAMES.get(line, line).lower().split()
        second, minute, hour, day, month, weekday = ["0", *parts] if len(parts) == 5 else parts
        # APScheduler refuses a step that spans its whole field.
        minute, hour = ("0" if minute == "*/60" else minute), ("0" if hour == "*/24" else hour)
        times = {"second": second, "minute": minute, "hour": hour, "month": month}
        days = {"day": day, "day_of_week": _weekdays(weekday)}
        if day.startswith("*") or weekday.startswith("*"):
            found = CronTrigger(**times, **days)
        else:
            # Given both, cron runs on either.
            found = OrTrigger([CronTrigger(**times, **{key: days[key]}) for key in days])
        if found.get_next_fire_time(None, datetime.now().astimezone()) is None:
            raise ValueError
        return found
    except ZoneInfoNotFoundError:
        advice = "Set TZ to a name such as Europe/Paris."
        raise DqError("The local time zone is not known.", advice=advice) from None
    except (ValueError, IndexError):
        advice = "Give minute, hour, day, month and weekday, such as 0 8 * * 1-5."
        raise DqError(f'"{line}" is not a cron line that ever comes due.', advice=advice) from None


def _line(suite: Any) -> Any:
    return (suite.suite_config() or {}).get("schedule")


def _weekdays(field: str) -> str:
    numbered = re.sub("[a-z]+", lambda name: str(_WEEKDAYS.index(name[0])), field)
    days: list[int] = []
    for part in numbered.replace("*", "0-6").split(","):
        span, _, step = part.partition("/")
        first, _, last = span.partition("-")
        end = int(last or (6 if step else first))
        end = end or (7 if int(first) else 0)
        if not int(first) <= end <= 7 or int(step or 1) < 1:
            raise ValueError
        days += range(int(first), end + 1, int(step or 1))
    return ",".join(dict.fromkeys(_WEEKDAYS[day] for day in days))
