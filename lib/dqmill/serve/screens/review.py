"""One question at a time: is this record the same person as that one?"""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from dqmill.core import DqError
from dqmill.match import (
    SAMPLE_SIZE,
    Answered,
    Audit,
    Doubt,
    Mention,
    StoredReview,
    Verdict,
    read_review,
    read_verdicts,
    record_verdicts,
    review_files,
    undo_verdict,
)
from dqmill.notes import counted
from dqmill.serve.workbench import done, page, workbench
from flask import Blueprint, abort, request, url_for
from werkzeug import Response

screen = Blueprint("review", __name__, url_prefix="/review")
_RECENT = 8
_NOTE_CHARACTERS = 2000
_WORDS = ("same", "different", "unsure")


class Asked(NamedTuple):
    """`place` counts the questions of the last build, answered or not."""

    place: int
    doubt: Doubt
    review: StoredReview


@dataclass(frozen=True)
class Backlog:
    reviews: list[StoredReview]
    verdicts: list[Verdict]
    answered: Answered
    waiting: list[Asked]

    @property
    def unlisted(self) -> int:
        return sum(review.unlisted for review in self.reviews)

    @property
    def false_links(self) -> float | None:
        """None unless every match can estimate them."""
        known = [r.false_links for r in self.reviews if r.false_links is not None]
        return sum(known) if known and len(known) == len(self.reviews) else None

    @property
    def audits(self) -> list[tuple[StoredReview, Audit]]:
        return [(r, Audit.of(r.audit, self.verdicts)) for r in self.reviews if r.sample]

    @property
    def recent(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.key][: -_RECENT - 1 : -1]


def backlog() -> Backlog:
    bench = workbench()

    def stored() -> list[StoredReview]:
        files = review_files(bench.project)
        return [bench.kept(f, [f], partial(read_review, bench.project, f)) for f in files]

    reviews = bench.from_notes("reviews", stored)
    verdicts = read_verdicts()
    answered = Answered(verdicts)
    every = [(doubt, review) for review in reviews for doubt in review.questions]
    waiting = [
        Asked(place, left, review)
        for place, (doubt, review) in enumerate(every)
        if (left := answered.still_open(doubt))
    ]
    return Backlog(reviews, verdicts, answered, waiting)


@screen.get("")
def index() -> str:
    found, start = backlog(), request.args.get("at", 0, int)
    ahead = [asked for asked in found.waiting if asked.place >= start]
    # What was skipped comes round again.
    asked = next(iter(ahead or found.waiting), None)
    return _page(
        found,
        asked and asked.doubt,
        asked=asked,
        here=url_for(".index", at=asked.place if asked else None),
    )


@screen.get("/audit/<path:name>")
def audit(name: str) -> str:
    found = backlog()
    review, result = next((pair for pair in found.audits if pair[0].name == name), (None, None))
    if not (review and result):
        abort(404)
    # To skip the hard ones would flatter an audit.
    waiting = list(filter(found.answered.still_open, review.sample))
    waiting = waiting[: max(SAMPLE_SIZE - result.size, 0)]
    return _page(
        found,
        next(iter(waiting), None),
        audit=result,
        audit_size=result.size + len(waiting),
        here=url_for(".audit", name=name),
    )


@screen.post("/answer")
def answer() -> Response:
    """The form holds the records as they were shown, so a build meanwhile changes nothing."""
    form = request.form
    word, _, place = form["answer"].partition(" ")
    note = " ".join(form.get("note", "").split())
    try:
        pairs = [list(map(_mention, pair)) for pair in json.loads(form["pairs"])]
        verdicts = [
            Verdict(left, right, word, note=note, audit=form.get("audit", ""), place="your answer")
            for left, right in ([pairs[int(place)]] if place else pairs)
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        abort(400)
    if word not in _WORDS or (word == "same" and len(verdicts) != 1):
        abort(400)
    if len(note) > _NOTE_CHARACTERS:
        raise DqError(f"A note can have at most {_NOTE_CHARACTERS:,} characters.")
    try:
        new = record_verdicts(verdicts)
    except DqError as error:
        advice = "To change an earlier answer, undo it first."
        return done(f"Not saved. {advice}\n{error.problem}", _back(), "fail")
    if not new:
        return done("That pair had been answered already.", _back(), "todo")
    keys = " ".join(verdict.key for verdict in new)
    return done("", _back(last=keys))


@screen.post("/undo")
def undo() -> Response:
    keys = request.form["keys"].split()
    try:
        for key in keys:
            undo_verdict(key)
    except DqError as error:
        return done(error.problem, _back(), "fail")
    return done(f"Withdrew {counted(len(keys), 'verdict')}.", _back())


def _page(found: Backlog, doubt: Doubt | None, **facts: Any) -> str:
    keys = request.args.get("last", "").split()
    pairs = [
        [[side.id, side.source, side.values] for side in (one.left, one.right)]
        for one in (doubt.candidates if doubt else ())
    ]
    return page(
        "review",
        "Review",
        backlog=found,
        doubt=doubt,
        pairs=json.dumps(pairs),
        last=[verdict for verdict in found.verdicts if verdict.key in keys],
        named=_named,
        note_length=_NOTE_CHARACTERS,
        **facts,
    )


def _back(**arguments: str) -> str:
    """To the place of the question, where the next one now stands."""
    if name := request.form.get("review"):
        return url_for(".audit", name=name, **arguments)  # type: ignore[arg-type]
    return url_for(".index", at=request.form.get("at", type=int), **arguments)  # type: ignore[arg-type]


def _mention(given: list) -> Mention:
    record_id, source, values = given
    return Mention(str(record_id), str(source), tuple((str(k), str(v)) for k, v in values))


def _named(record: Mention) -> str:
    """Enough of a record to recognise it."""
    filled = [(name, cell) for name, cell in record.values if cell]
    telling = [pair for pair in filled if "name" in pair[0].lower()] or filled
    return " ".join(cell for _, cell in telling[:3]) or record.id
