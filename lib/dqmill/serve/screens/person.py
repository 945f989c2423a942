"""Looking someone up, and saying that a record is, or is not, theirs."""

from dqmill.core import DqError
from dqmill.match import DIFFERENT, PROFILE, ROW, SAME, Mention, Verdict, record_verdicts
from dqmill.serve.workbench import done, page, workbench
from dqmill.trace import Trace, find_entities, trace_entity
from flask import Blueprint, abort, redirect, request, url_for
from werkzeug import Response

screen = Blueprint("person", __name__)
_SAVED = "Saved. It takes effect at the next build."


@screen.get("/person")
def index() -> str | Response:
    project, asked = workbench().project, request.args.get("q", "").strip()
    found, count = find_entities(project, asked)
    if asked and not found and trace_entity(project, asked):
        return redirect(url_for("person.entity", entity=asked))
    return page("people", asked or "Find a person", asked=asked, found=found, count=count)


@screen.get("/person/<path:entity>")
def entity(entity: str) -> str | Response:
    trace = trace_entity(workbench().project, entity) or abort(404)
    if trace.id != entity:
        return done(
            f"{entity} is now {trace.id}.", url_for("person.entity", entity=trace.id), "warn"
        )
    return page("person", trace.name or trace.id, trace=trace)


@screen.post("/person/<path:entity>")
def judge(entity: str) -> Response:
    """The form names its row by table and id, so that a build in between cannot shift it."""
    trace, form = _traced(entity), request.form
    row_id = form.get("row") or form["first_row"]
    places = [
        (profile, row)
        for profile in trace.profiles
        for row in profile.rows
        if (profile.source, row.id) == (form["source"], row_id)
    ]
    if not places:
        raise DqError("That record is no longer this person's.", advice="Load the page again.")
    profile, row = places[0]
    if "same_as" in form:
        verdict, other = (
            SAME,
            _first_record(_traced(form["same_as"].strip()), but=profile.mention(row)),
        )
    else:
        verdict, other = (
            DIFFERENT,
            _first_record(trace, but=profile.mention(row), apart_from=profile),
        )
    scope = ROW if form.get("row") else PROFILE
    note = form.get("note", "").strip()
    record_verdicts([Verdict(profile.mention(row), other, verdict, note=note, scope=scope)])
    return done(_SAVED, url_for("person.entity", entity=trace.id))


def _traced(entity: str) -> Trace:
    if not (trace := trace_entity(workbench().project, entity)):
        raise DqError(f'No one has the id "{entity}".', advice="Search for the name to find it.")
    return trace


def _first_record(trace: Trace, but: Mention, apart_from: object = None) -> Mention:
    """The record that the entity's others joined, or else the next one."""
    profiles = sorted(trace.profiles, key=lambda profile: profile is apart_from)
    mentions = (own.mention(row) for own in profiles for row in own.rows if row.id)
    if not (found := next((mention for mention in mentions if mention != but), None)):
        raise DqError(f"{trace.id} has no other record to judge this one against.")
    return found
