"""Drafting the header table: the columns to have, and a row for each header that lacks one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from dqmill.add.draft import Draft
from dqmill.add.layouts import Layout, column_name, group_by_layout
from dqmill.add.mapping import NO_EVIDENCE, Choice, map_layouts
from dqmill.add.samples import EMPTY, NUMBER, Sample
from dqmill.add.surprises import find_surprises
from dqmill.add.wording import numbers_differ, opposed_words, says_nothing
from dqmill.clean import DROP, Decisions, Part, header_identity

_PROPOSING_ROUNDS = 4
# A file with no more than this share of the usual number of columns may be about something else.
_FEW_COLUMNS = 1 / 3
_ELSEWHERE = "Elsewhere this header is {}, but here it seems to be something else."


class Answer(NamedTuple):
    """`column` may be `(drop)`, and is None where it is undecided."""

    column: str | None
    why: str = ""
    suggestion: str = ""
    needs_own_row: bool = False


def layouts_of(parts: Sequence[Part], arriving: Collection[str], known: Decisions) -> list[Layout]:
    """A file is mapped as an earlier one of its layout was. In another layout, a row is a hint."""
    layouts = []
    for group in group_by_layout(parts):
        by_answers: dict[tuple[str | None, ...], list[Part]] = defaultdict(list)
        new = []
        for part in group:
            rows = [known.for_header(header, part.name) for header in part.headers]
            if part.name in arriving or not all(rows):
                new.append(part)
            else:
                by_answers[tuple(row and row.answer for row in rows)].append(part)
        if len(by_answers) == 1:
            next(iter(by_answers.values())).extend(new)
        elif new:
            layouts.append(layout := Layout(new))
            rows = [known.for_header(header) for header in layout.headers]
            layout.hints = {at: row.answer for at, row in enumerate(rows) if row and row.answer}
        for answers, files in by_answers.items():
            layouts.append(layout := Layout(files))
            decided = ((at, answer) for at, answer in enumerate(answers) if answer)
            layout.fixed = {at: None if answer == DROP else answer for at, answer in decided}
    return sorted(layouts, key=lambda layout: -len(layout.parts))


def propose_columns(layouts: Sequence[Layout]) -> list[str]:
    """Those that at least half of the files have, each named by its commonest header."""
    files = sum(len(layout.parts) for layout in layouts)
    found: dict[str, Counter[str]] = {}
    choices = [[Choice(None, 1, "")] * len(layout.headers) for layout in layouts]
    for _ in range(_PROPOSING_ROUNDS):
        if not (more := _next_columns(layouts, choices, found)):
            break
        choices = map_layouts(layouts, names := [*found, *more])
        found = {name: Counter() for name in names}
        for layout, some in zip(layouts, choices, strict=True):
            for header, choice in zip(layout.headers, some, strict=True):
                if choice.column and (choice.is_sure or choice.column == column_name(header)):
                    found[choice.column][column_name(header)] += len(layout.parts)
    most = max((headers.total() for headers in found.values()), default=0)
    proposed: list[str] = []
    for name, headers in found.items():
        if headers and headers.total() >= min(files / 2, most):
            usual = max(headers, key=lambda one: (not says_nothing(one), headers[one], one == name))
            proposed.append(name if usual in found or usual in proposed else usual)
    return proposed


def _next_columns(
    layouts: Sequence[Layout], choices: list[list[Choice]], taken: Collection[str]
) -> list[str]:
    """The unmapped headers of one layout, which therefore all mean different things."""
    left = [
        [
            name
            for name, choice in zip(map(column_name, layout.headers), some, strict=True)
            if not (choice.column and choice.is_sure) and name not in taken
        ]
        for layout, some in zip(layouts, choices, strict=True)
    ]
    files = Counter[str]()
    for layout, names in zip(layouts, left, strict=True):
        files.update({name: len(layout.parts) for name in names if not says_nothing(name)})
    best = max(left, key=lambda names: sum(files[name] ** 2 + 0.01 for name in names))
    return list(dict.fromkeys(best))


def draft_headers(
    layouts: Sequence[Layout], columns: Sequence[str], arriving: Collection[str], draft: Draft
) -> dict[str, list[Sample]]:
    """Give each header a row, and return the samples of each column, one for each file."""
    answers = [
        list(_answers(layout, choices))
        for layout, choices in zip(layouts, map_layouts(layouts, columns), strict=True)
    ]
    _doubt_dropped_namesakes(layouts, columns, answers)
    _doubt_other_units(layouts, answers)
    mapped = [[answer.column for answer in some] for some in answers]
    surprises = find_surprises(layouts, mapped, arriving)
    counts = list(map(_columns_found, answers))
    files = [count for layout, count in zip(layouts, counts, strict=True) for _ in layout.parts]
    by_header: dict[str, list[tuple[Part, str, Answer]]] = defaultdict(list)
    samples = defaultdict(list)
    for layout, some, count in zip(layouts, answers, counts, strict=True):
        is_stranger = count <= _FEW_COLUMNS * median(files) > 0 and not layout.fixed
        for part in layout.parts:
            if is_stranger and not draft.decisions.get("file", file=part.name):
                why = f"It has {count} of the columns, and most files have {median(files):.0f}."
                draft.put("file", None, file=part.name, why=f"{why} Is it of this table?")
                some = [Answer(None, one.why, one.suggestion or one.column or "") for one in some]
            for sample, answer in zip(layout.samples, some, strict=True):
                if surprise := surprises.get((part.name, sample.header)):
                    answer = Answer(None, *surprise)
                by_header[header_identity(sample.header)].append((part, sample.header, answer))
                if answer.column and answer.column != DROP:
                    samples[answer.column].append(sample)
    for uses in by_header.values():
        _put_rows(uses, draft)
    return dict(samples)


def _columns_found(answers: list[Answer]) -> int:
    """Any file's headers are perhaps the columns that it lacks, so one must have more to it."""
    kept = [one for one in answers if one.column != DROP]
    return len(kept) * any(one.column or not one.why.endswith(NO_EVIDENCE) for one in kept)


def _answers(layout: Layout, choices: list[Choice]) -> Iterator[Answer]:
    for place, (sample, choice) in enumerate(zip(layout.samples, choices, strict=True)):
        hint = layout.hints.get(place)
        if place in layout.fixed:
            yield Answer(choice.column or DROP, "As in an earlier file of this layout.")
        elif (hint and hint == (choice.column if choice.is_sure else None)) or (
            hint == DROP and not (choice.column and choice.is_sure)
        ):
            yield Answer(hint)
        elif hint and sample.family != EMPTY:
            yield Answer(None, _ELSEWHERE.format(hint), choice.column or hint)
        elif choice.column and choice.is_sure and numbers_differ(sample.header, choice.column):
            yield Answer(None, f"Perhaps {choice.column}, but its number differs.", choice.column)
        elif choice.column and (words := opposed_words(sample.header, choice.column)):
            why = f"Perhaps {choice.column}, but {words[0]} is not {words[1]}."
            yield Answer(None, why, choice.column)
        elif choice.column and choice.is_sure:
            yield Answer(choice.column, choice.why)
        elif sample.family == EMPTY:
            yield Answer(DROP, "It is empty.")
        elif choice.column:
            yield Answer(None, f"Perhaps {choice.column}. {choice.why}", choice.column)
        else:
            yield Answer(DROP, "It is like no column that its file lacks.")


def _doubt_dropped_namesakes(
    layouts: Sequence[Layout], columns: Sequence[str], answers: list[list[Answer]]
) -> None:
    """A file must not silently lose a column whose header it has, as `Date` over `April`."""
    known = {header_identity(column): column for column in columns}
    for layout, some in zip(layouts, answers, strict=True):
        for header, answer in zip(layout.headers, some, strict=True):
            if answer.column and answer.column != DROP and not says_nothing(header):
                known.setdefault(header_identity(header), answer.column)
    for layout, some in zip(layouts, answers, strict=True):
        taken = {answer.column for answer in some}
        for place, sample in enumerate(layout.samples):
            column = known.get(header_identity(sample.header))
            is_decided = place in layout.fixed or place in layout.hints
            is_lost = some[place].column == DROP and sample.family != EMPTY and not is_decided
            if is_lost and column and column not in taken:
                some[place] = Answer(None, _ELSEWHERE.format(column), column)


def _doubt_other_units(layouts: Sequence[Layout], answers: list[list[Answer]]) -> None:
    """`Amount (£000)` must not be added to `Amount`, nor `Amount ($)` to `Amount (€)`."""
    uses = defaultdict(list)
    for layout, some in zip(layouts, answers, strict=True):
        for place, sample in enumerate(layout.samples):
            if sample.family == NUMBER and some[place].column not in (None, DROP):
                uses[some[place].column].append((layout, some, place))
    for column, found in uses.items():
        units = [layout.units[place] for layout, _, place in found for _ in layout.parts]
        currencies = Counter(unit.currency for unit in units if unit.currency)
        decided = [layout.units[place] for layout, _, place in found if place in layout.fixed]
        usual_scale = min(unit.scale for unit in decided or units)
        for layout, some, place in found:
            currency, scale = layout.units[place]
            if place in layout.fixed:
                continue
            if currency and currency != (usual := currencies.most_common(1)[0][0]):
                why = f"it is in {currency}, and other files in {usual}"
            elif scale != usual_scale:
                why = f"it counts in {scale:,}s, and other files in {usual_scale:,}s"
            else:
                continue
            some[place] = Answer(None, f"Perhaps {column}, but {why}.", str(column))


def _put_rows(uses: list[tuple[Part, str, Answer]], draft: Draft) -> None:
    """One row for every file if the header says something, and one for each file that differs."""
    decisions, header = draft.decisions, uses[0][1]
    apart = {name for name, n in Counter(part.name for part, *_ in uses).items() if n > 1}
    apart |= {part.name for part, _, answer in uses if answer.needs_own_row}
    shared, votes = decisions.for_header(header), Counter(answer.column for *_, answer in uses)
    usual = votes.most_common(1)[0][0]
    is_settled_now = shared and not shared.answer and usual and len(votes) == 1
    if is_settled_now or not (shared or apart or says_nothing(header)):
        _, header, answer = next(use for use in uses if use[2].column == usual)
        _put(draft, shared.cells["header"] if shared else header, "", answer)
    for part, header, answer in uses:
        row = decisions.for_header(header, part.name)
        if not row or row.answer != answer.column or part.name in apart:
            _put(draft, header, part.name, answer)


def _put(draft: Draft, header: str, file: str, answer: Answer) -> None:
    cells = {"suggestion": answer.suggestion, "why": answer.why}
    draft.put("header", answer.column, header=header, file=file, **cells)
