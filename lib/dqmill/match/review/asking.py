"""Asking about pairs in the terminal. Each answer is kept at once."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from dqmill.core import DqError
from dqmill.match.audit import Audit
from dqmill.match.pairs import Outcome, doubt_order
from dqmill.match.recording import record_verdicts
from dqmill.match.review.reading import ShownPair
from dqmill.match.verdicts import SPELLINGS, UNSURE, Verdict, read_verdicts
from dqmill.notes import counted, say

CHOICES = "[s]ame, [d]ifferent, [u]nsure"
QUIT = ("q", "quit")
WIDEST_CELL, MOST_RIVALS = 50, 3


class Asker:
    def __init__(self, author: str) -> None:
        self.author, self.added = author, 0
        self._judged = {verdict.pair for verdict in read_verdicts()}

    def settle_doubts(self, workbooks: Sequence[list[ShownPair]]) -> None:
        """Ask the questions, and after them about the weakest of the accepted links."""
        questions = [self._unjudged(rivals) for pairs in workbooks for rivals in _questions(pairs)]
        waiting = [(pair, rivals) for rivals in questions for pair in rivals]
        every = [pair for pairs in workbooks for pair in pairs]
        beaten = defaultdict(list)
        for pair in every:
            if pair.status.endswith(Outcome.BEATEN_BY_A_RIVAL.reason):
                beaten[pair.left].append(pair)
                beaten[pair.right].append(pair)
        for number, (pair, rivals) in enumerate(waiting, 1):
            others = [other for other in rivals if other is not pair]
            others += beaten[pair.left] + beaten[pair.right]
            if not self._ask(f"Pair {number:,} of {len(waiting):,}", pair, others):
                return
        accepted = self._unjudged([p for p in every if p.status == "match" and p.score < 1])
        if accepted:
            say("\nNo doubtful pair is left. You may check accepted links, the weakest first.")
        for number, pair in enumerate(sorted(accepted, key=lambda pair: pair.score), 1):
            if not self._ask(f"Link {number:,} of {len(accepted):,}", pair):
                return

    def audit(self, name: str, sample: list[ShownPair], size: int) -> None:
        """Go on until the audit has so many answers, or the sample has no more links."""
        done = Audit.of(name, read_verdicts()).size
        waiting = self._unjudged(sample)[: max(size - done, 0)]
        for number, pair in enumerate(waiting, done + 1):
            title = f"Link {number:,} of {done + len(waiting):,} in the sample"
            if not self._ask(title, pair, audit=name):
                return

    def _unjudged(self, pairs: list[ShownPair]) -> list[ShownPair]:
        """Those with no verdict that were not asked about already."""
        found = []
        for pair in pairs:
            if (key := Verdict(pair.left, pair.right, UNSURE).pair) not in self._judged:
                self._judged.add(key)
                found.append(pair)
        return found

    def _ask(
        self, title: str, pair: ShownPair, rivals: Sequence[ShownPair] = (), audit: str = ""
    ) -> bool:
        """False if the person wants to stop."""
        if audit:
            # The score and its reasons would sway the answer.
            say(f"\n{title}\n{_side_by_side(pair, ())}")
        else:
            moved = f", moves {counted(pair.rows_moved, 'row')}" if pair.rows_moved else ""
            say(f"\n{title}: score {pair.score:.3f}, {pair.status}{moved}")
            lines = pair.why, _side_by_side(pair, rivals), f"  By field: {pair.parts}"
            say("\n".join(filter(None, lines)))
        # To skip the hard ones would flatter an audit.
        skip, prompt = ([], CHOICES) if audit else ([""], f"{CHOICES}, Enter to skip")
        while (answer := _answer(prompt)) not in (*skip, *QUIT, *SPELLINGS):
            pass
        if answer in SPELLINGS:
            verdict = Verdict(
                pair.left, pair.right, SPELLINGS[answer], audit=audit, place="your answer"
            )
            try:
                self.added += len(record_verdicts([verdict], self.author))
            except DqError as error:
                say(f"Not kept. {error.problem}")
        return answer not in QUIT


def _questions(pairs: list[ShownPair]) -> list[list[ShownPair]]:
    """The doubtful pairs in the order to ask them, rivals together."""
    if any(pair.question is not None for pair in pairs):
        numbered = sorted((p for p in pairs if p.question), key=lambda p: (p.question, -p.score))
        return [list(rivals) for _, rivals in groupby(numbered, lambda pair: pair.question)]
    # The sheet has lost its numbers, or is from before there were any.
    doubtful = [
        p for p in pairs if p.status.startswith("possible") and "by verdict" not in p.status
    ]
    scores, thresholds = np.array([(p.score, p.threshold) for p in doubtful]).reshape(-1, 2).T
    return [[doubtful[at]] for at in doubt_order(scores, np.array(True), thresholds)]


def _answer(prompt: str) -> str:
    print(f"{prompt}, [q]uit: ", end="", file=sys.stderr, flush=True)
    return (sys.stdin.readline() or "q").strip().casefold()


def _side_by_side(pair: ShownPair, rivals: Sequence[ShownPair]) -> str:
    """The two records, with a star where they differ, and then the rivals for either one."""
    columns = [
        ["id", *(name for name, *_ in pair.cells)],
        *(_column(pair, side) for side in (0, 1)),
    ]
    for rival in rivals[:MOST_RIVALS]:
        own = _column(rival, int(rival.right not in (pair.left, pair.right)))
        columns.append([f"(rival {own[0]})", *own[1:]])
    rows = [row for row in zip(*columns, strict=True) if any(row[1:])]
    widths = [min(max(map(len, column)), WIDEST_CELL) for column in zip(*rows, strict=True)]
    lines = [
        f"{'*' if number and row[1] != row[2] else ' '} {'  '.join(map(str.ljust, row, widths))}"
        for number, row in enumerate(rows)
    ]
    if (more := len(rivals) - MOST_RIVALS) > 0:
        lines.append(f"  And {counted(more, 'more rival')}.")
    return "\n".join(map(str.rstrip, lines))


def _column(pair: ShownPair, side: int) -> list[str]:
    cells = (" ".join(row[1 + side].split()) for row in pair.cells)
    return [(pair.left, pair.right)[side].id, *cells]
