from pathlib import Path

import click


@click.command("review")
@click.argument("workbooks", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--ask", is_flag=True, help="Ask in the terminal even if a workbook had verdicts.")
@click.option("--author", help="Who decided. By default, git's user name.")
@click.option("--replace", is_flag=True, help="Let workbooks change earlier verdicts on a pair.")
def command(workbooks: tuple[Path, ...], ask: bool, author: str | None, replace: bool) -> None:
    """Record people's verdicts on doubtful pairs.

    Takes the verdict column of the WORKBOOKS, by default those in data/match and data/hand/inbox.
    If that is empty, asks in the terminal, most doubtful pair first. Verdicts go to
    data/hand/verdicts.csv and overrule every score.

    \b
    Example:
      dq review data/match/harbor_pd_complaints_v_roster.xlsx
    """
    from dqmill.match.review.session import review

    review(workbooks, author, ask, replace)
