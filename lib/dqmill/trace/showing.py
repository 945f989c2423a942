"""A trace as terminal text, and as one page to print."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from dqmill.notes import counted, printable
from dqmill.pages import template
from dqmill.trace.entity import Profile, Trace
from dqmill.trace.search import Candidate


def trace_page(trace: Trace, project_name: str) -> str:
    made = datetime.now(UTC).isoformat()
    return template("trace/page.html").render(trace=trace, project_name=project_name, made=made)


def trace_text(trace: Trace) -> str:
    sections = {
        "Changed since the last build, so that their lines need `make`": trace.changed_files,
        "Values": list(_values(trace)),
        "Profiles": [line for profile in trace.profiles for line in _profile(profile)],
        "Open questions": [f"{q['id']} {q['name']}: {q['reason']}" for q in trace.questions],
        "Verdicts": [
            f"{v['left_id']} and {v['right_id']}: "
            + ", ".join(filter(None, [v["verdict"], v["author"], v["time"], v["note"]]))
            for v in trace.verdicts
        ],
        "History of the id": trace.history,
    }
    lines = [f"{trace.id}  {trace.name}".strip()]
    for heading, own in sections.items():
        lines += ["", heading, *(f"  {line}" for line in own)] if own else []
    return _safe(lines)


def candidates_text(found: Sequence[Candidate], count: int) -> str:
    lines = [
        f"{one.id}  {'; '.join(one.names)}  ({', '.join([*one.facts, counted(one.rows, 'row')])})"
        for one in found
    ]
    return _safe(lines + [f"and {count - len(found):,} more"] * (count > len(found)))


def _values(trace: Trace) -> Iterator[str]:
    for one in trace.values:
        yield f"{one['table']}.{one['column']}: {one['value']}"
        for lost in one["lost"]:
            yield f"  not used: {lost['value']}" + _place(" ({})", lost["file"], lost["line"])


def _profile(profile: Profile) -> Iterator[str]:
    traits = [f"{name} {value}" for name, value in profile.traits.items()]
    parts = filter(None, [profile.name, *traits, counted(len(profile.rows), "row")])
    yield f"{profile.source}: {', '.join(parts)}"
    yield from [f"  {profile.reason}"] if profile.reason else []
    for one in profile.evidence:
        both = " against ".join(filter(None, [one["value"], one["other_value"]]))
        told = ": ".join(filter(None, [one["field"], one["level"]]))
        yield f"  {one['bits']:+6.1f} bits  {told}" + (f" ({both})" if both else "")
    for one in profile.rivals:
        yield f"  Not {one['id']} {one['name']}: {one['conflict'] or one['reason']}"
    for row in profile.rows:
        named = filter(None, [row.label, _place("{}", row.file, row.line, row.page)])
        yield f"  {'  '.join(named) or '-'}"
        for raw in row.published:
            yield f"    {raw['sheet'] + ': ' if raw['sheet'] else ''}{raw['text']}"


def _place(form: str, file: str | None, line: object, page: object = None) -> str:
    parts = filter(None, [file, line and f"line {line}", page and f"page {page}"])
    return form.format(", ".join(map(str, parts))) if file else ""


def _safe(lines: Sequence[str]) -> str:
    """A cell may not start a line of its own, where it could pass for a finding."""
    return "\n".join(printable(line).replace("\n", "\\n") for line in lines)
