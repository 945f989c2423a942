"""The commands that let several people work on one project."""

import click
from dqmill.cli.releasing import accept_option, announce
from dqmill.notes import say


@click.command("track")
@click.option("--force", is_flag=True, help="Track what is here, even over a colleague's version.")
def track_command(force: bool) -> None:
    """Point DVC at the raw and fetched files.

    Run it after you add, change or remove one. It stages the pointers for `git commit`.

    \b
    Example:
      dq track && git commit -m "Add the March roster"
    """
    from dqmill.release import track

    say(f"{track(force=force)} Next: git commit, then dvc push.")


@click.command("merge")
@click.option("-m", "--message", default="Release both branches together", show_default=True)
@accept_option
def merge_command(message: str, accept: bool) -> None:
    """Finish a merge or rebase in which both sides released.

    Settles the conflicts in data/release/, keeping both releases in the history. Then it runs
    `dvc pull` and `make`, and releases the result. If it stops, mend the cause and run it again.

    \b
    Example:
      git pull --rebase || dq merge
    """
    from dqmill.release import merge

    announce(lambda: merge(message, accept=accept))
