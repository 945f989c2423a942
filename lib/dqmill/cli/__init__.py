"""The `dq` command. Each task has a module here, loaded on use, with a function per command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import click
from dqmill.core import EXIT_COULD_NOT_RUN, DqError, explained
from dqmill.notes import say

# A heading of the help and its module, which defines `NAME_command` for each name.
COMMANDS_BY_TASK = {
    ("Add files", "adding"): ["add", "undecided"],
    ("Build", "building"): ["init", "new", "why", "graph"],
    ("Read and clean", "reading"): ["read", "profile", "extract", "suggest"],
    ("Match", "matching"): ["resolve", "link", "dedupe", "review"],
    ("Check", "checking"): [
        "check",
        "suggest-checks",
        "history",
        "rules",
        "silence",
        "runs",
        "schedule",
    ],
    ("Explore", "exploring"): ["serve", "trace", "query"],
    ("Compare and release", "releasing"): ["diff", "commit", "log", "show", "export", "site"],
    ("Share", "sharing"): ["track", "merge"],
    ("Report", "reporting"): ["report"],
    ("Score a portal", "scoring"): ["generate", "run", "deploy"],
}


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """End with a message and exit 2, not a traceback, on a fault that is the user's to fix."""
    try:
        yield
        return
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except DqError as error:
        say(str(error))
    except OSError as error:
        say(str(explained(error)))
    except MemoryError:
        say("There is not enough memory for this.")
    except KeyboardInterrupt:
        say("Interrupted.")
    sys.exit(EXIT_COULD_NOT_RUN)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS_BY_TASK.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for (_, module), names in COMMANDS_BY_TASK.items():
            if cmd_name in names:
                function = f"{cmd_name.replace('-', '_')}_command"
                return getattr(import_module(f"dqmill.cli.{module}"), function)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for (task, _), names in COMMANDS_BY_TASK.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(task):
                formatter.write_dl(
                    [
                        (name, found.get_short_help_str(70))
                        for name, found in commands.items()
                        if found
                    ]
                )

    def invoke(self, ctx: click.Context) -> object:
        with errors_as_messages():
            return super().invoke(ctx)


@click.group(
    cls=Commands,
    context_settings={
        "help_option_names": ["-h", "--help"],
        # Data Quality CLI's flags have underscores and the others dashes; either spelling works.
        "token_normalize_func": lambda token: token.replace("_", "-"),
    },
)
@click.version_option(package_name="dqmill")
def main() -> None:
    """Turn many publishers' messy files into one linked, checked and versioned dataset."""
