"""Writing the review workbook: two rows a pair, differing cells marked, a column for verdicts."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from dqmill.build import rescue, seal
from dqmill.core import DqError, replacing
from dqmill.match.evaluate import evaluate
from dqmill.match.pairs import ACCEPTED, POSSIBLE, DecidedPairs, Outcome, doubt_order
from dqmill.match.questions import Questions
from dqmill.match.records import Table
from dqmill.match.verdicts import DIFFERENT, KEPT_CHARACTERS, KEPT_VALUES, SAME, UNSURE
from dqmill.match.workers import Workers
from dqmill.notes import say
from dqmill.project import Project
from dqmill.tables import CELL_LENGTH, TRACE_COLUMNS, column_key, fits_a_cell, open_workbook

DECISION_SHEET = "Decision"
QUESTIONS_SHEET = "Questions"
THRESHOLD_ROW = "match_threshold"
# Hidden: the record as it stood, which lets a verdict find it again.
RECORD_COLUMN = "dq_record"
PAIR_COLUMNS = ["pair_idx", "sim_score", "status", "verdict", "note", "row_key"]
PARTS_COLUMN, WHY_COLUMN, ROWS_COLUMN = "score_by_field", "reason_in_words", "rows_moved"
QUESTION_COLUMN, AUDIT_COLUMN = "question_idx", "audit_sample"
LAST_COLUMNS = [QUESTION_COLUMN, ROWS_COLUMN, WHY_COLUMN, PARTS_COLUMN, RECORD_COLUMN]
OWN_COLUMNS = {*PAIR_COLUMNS, *LAST_COLUMNS, AUDIT_COLUMN, "score_range", "cluster_idx"}

MOST_PAIRS, AUDIT_PAIRS = 20_000, 400
MOST_COLUMNS, MOST_CELLS = 2000, 2_100_000
WIDEST_COLUMN = 40

# The edges on a sheet, and the values of any columns that go before the usual ones.
Sheet = tuple[np.ndarray, Mapping[str, np.ndarray]]


def listed_pairs(matches: DecidedPairs, include_exact_matches: bool) -> np.ndarray:
    """Matches, possible matches, and whatever else passed the threshold or has a verdict."""
    chosen = matches.ranked(*Outcome)
    outcomes, scores = matches.outcomes[chosen], matches.edges.scores[chosen]
    shown = np.isin(outcomes, [*ACCEPTED, *POSSIBLE, Outcome.DIFFERENT_BY_VERDICT])
    shown |= scores >= matches.threshold
    if not include_exact_matches:
        shown &= (scores != 1) | np.isin(outcomes, POSSIBLE)
    return chosen[shown]


def sample_pairs(
    scores: np.ndarray, per_range: int, lower: float, upper: float, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """The last few in each range of scores that are given best first, and each one's range."""
    if step < 0.001:
        raise DqError(f"A step of {step} is too small.", advice="Use 0.001 or more.")
    tops = np.arange(upper, lower + 1e-9, -step).tolist() or [upper]
    chosen: list[int] = []
    ranges: list[str] = []
    for top, bottom in zip(tops, [*tops[1:], lower], strict=True):
        above = scores >= bottom if bottom == lower else scores > bottom
        inside = np.flatnonzero(above & (scores <= top))[::-1][:per_range][::-1]
        chosen += inside.tolist()
        ranges += [f"{top:.2f}-{bottom:.2f}"] * len(inside)
    return np.array(chosen, np.int64), np.array(ranges, object)


def save_pairs(
    workers: Workers,
    matches: DecidedPairs,
    path: str | os.PathLike[str],
    sample_counts: int = 5,
    step: float = 0.05,
    include_exact_matches: bool = True,
) -> None:
    with _sealed(path) as draft:
        choices = sample_counts, step, include_exact_matches
        workers.write(draft, partial(_write_review, matches, *choices))


def save_workbook(
    matches: DecidedPairs, path: str | os.PathLike[str], sheets: Mapping[str, Sheet]
) -> None:
    with _sealed(path) as draft:
        _write_sheets(Questions(matches), sheets, draft)


@contextmanager
def _sealed(path: str | os.PathLike[str]) -> Iterator[Path]:
    if moved := rescue(Path(path), Project.find()):
        say(moved)
    with replacing(path) as draft:
        yield draft
        seal(draft)


def _write_review(
    matches: DecidedPairs, sample_counts: int, step: float, include_exact_matches: bool, file: Path
) -> None:
    asking = Questions(matches)
    listed = asking.once_for_equal_rows(listed_pairs(matches, include_exact_matches))
    scores = matches.edges.scores[listed]
    sample, ranges = sample_pairs(scores, sample_counts, matches.lower_bound, 1, step)
    sheets: dict[str, Sheet] = {
        "Sample pairs": (listed[sample], {"score_range": ranges}),
        "All pairs": (listed, {}),
    }
    if matches.audit_name:
        drawn = asking.random_links(AUDIT_PAIRS)
        sheets[QUESTIONS_SHEET] = asking.doubts_among_rivals(), {}
        sheets["Audit"] = drawn, {AUDIT_COLUMN: np.full(len(drawn), matches.audit_name)}
    _write_sheets(asking, sheets, file)


def _write_sheets(asking: Questions, sheets: Mapping[str, Sheet], file: Path) -> None:
    matches, (asked, numbers) = asking.matches, asking.doubts
    question = np.zeros(len(matches.edges), int)
    question[asked] = numbers
    decision = _decision(matches)
    most = max(min(MOST_PAIRS, MOST_CELLS // (2 * len(lined_up(matches)) + 1)), 1)
    with open_workbook(file) as book:
        for name, (chosen, leading) in sheets.items():
            if len(chosen) > most:
                decision[name] = f"holds the {most:,} most doubtful of {len(chosen):,} pairs"
                say(f"The sheet {name} {decision[name]}.")
                is_possible = np.isin(matches.outcomes[chosen], POSSIBLE)
                order = doubt_order(matches.edges.scores[chosen], is_possible, matches.threshold)
                rank = np.where(question[chosen], question[chosen], len(asked) + 1)
                kept = np.sort(order[np.argsort(rank[order], kind="stable")][:most])
                chosen, leading = chosen[kept], {k: v[kept] for k, v in leading.items()}
            _write_pairs(book, name, asking, chosen, leading, question[chosen].tolist())
        sheet = book.add_worksheet(DECISION_SHEET)
        sheet.set_column(0, 0, 30, book.add_format({"bold": True}))
        sheet.fit_to_pages(1, 0)
        sheet.set_column(1, 1, 90, book.add_format({"align": "left", "text_wrap": True}))
        for row, (name, value) in enumerate({"name": "value", **decision}.items()):
            shown = value if isinstance(value, int | float) else str(value)[: CELL_LENGTH // 2]
            sheet.write_row(row, 0, [name, shown])


def _decision(matches: DecidedPairs) -> dict[str, Any]:
    decision: dict[str, Any] = {
        THRESHOLD_ROW: matches.threshold,
        "number_of_matched_pairs": matches.count(*ACCEPTED),
        "number_of_possible_matches": matches.count(*POSSIBLE),
        "lower_bound": matches.lower_bound,
        **matches.settings,
    }
    if matches.errors:
        decision["estimated_errors"] = str(matches.errors)
    if len(matches.rulings.same) or len(matches.rulings.different):
        decision["scores_against_verdicts"] = evaluate(matches, None)
    decision["how_to_review"] = (
        "Write same, different or unsure in a pair's verdict cell, save, and run `dq review`."
    )
    return decision


def _write_pairs(
    book: Any,
    name: str,
    asking: Questions,
    chosen: np.ndarray,
    leading: Mapping[str, np.ndarray],
    questions: list[int],
) -> None:
    matches, records = asking.matches, asking.matches.records
    rows = matches.rows(chosen)
    columns = lined_up(matches)
    own = [*leading, *PAIR_COLUMNS]
    titles = [" / ".join(dict.fromkeys(filter(None, pair))) for pair in columns]
    titles = [f"{title} (data)" if column_key(title) in OWN_COLUMNS else title for title in titles]
    header = [*own, *titles, *LAST_COLUMNS]
    styles = {
        (top, marked): book.add_format(
            {"align": "left", "top": int(top), "top_color": "#999999"}
            | ({"bg_color": "#FFE699"} if marked else {})
        )
        for top, marked in product((True, False), repeat=2)
    }
    sheet = book.add_worksheet(name)
    if name == QUESTIONS_SHEET and len(chosen):
        sheet.activate()
    sheet.write_row(0, 0, header, book.add_format({"bold": True, "bg_color": "#DDDDDD"}))
    widths = [len(title) + 2 for title in header]

    sides = list(map(shown_records, (records.left, records.right), rows, ("left", "right")))
    parts = dict(matches.scored.explain(*rows).items()) if len(chosen) else {}
    parts = {field: np.asarray(part).tolist() for field, part in parts.items()}
    reasons = matches.reasons(chosen)
    sentences, moved = asking.sentences(chosen), asking.rows_moved(chosen).tolist()
    firsts = [values.tolist() for values in leading.values()]
    for pair, edge in enumerate(chosen.tolist()):
        outcome, score = Outcome(matches.outcomes[edge]), float(matches.edges.scores[edge])
        status = outcome.status + (f": {reasons[pair]}" if outcome != Outcome.MATCH else "")
        about = [*(values[pair] for values in firsts), pair]
        about += [round(score, 6) if np.isfinite(score) else "", status, "", ""]
        cells = [[sides[s][pair][1].get(names[s], "") for names in columns] for s in (0, 1)]
        differs = [
            are_comparable(names) and a != b for names, a, b in zip(columns, *cells, strict=True)
        ]
        marks = [False] * len(own) + differs + [False] * len(LAST_COLUMNS)
        why = ", ".join(f"{k} {v[pair]:.2f}" for k, v in parts.items() if np.isfinite(v[pair]))
        for side in (0, 1):
            record_id, _, mention = sides[side][pair]
            remarks = ["", ""] if side else [sentences[pair], why]
            line = [*about, record_id, *cells[side], questions[pair] or "", moved[pair]]
            line += [*remarks, mention]
            for column, (value, marked) in enumerate(zip(line, marks, strict=True)):
                sheet.write(1 + 2 * pair + side, column, value, styles[not side, marked])
                widths[column] = max(widths[column], len(str(value)))

    verdict, last_row = header.index("verdict"), max(2 * len(chosen), 1)
    widths[verdict] = widths[verdict + 1] = 11
    for column, width in enumerate(widths[:-1]):
        sheet.set_column(column, column, min(width, WIDEST_COLUMN) + 1)
    sheet.set_column(len(header) - 1, len(header) - 1, None, None, {"hidden": True})
    choices = {"validate": "list", "source": [SAME, DIFFERENT, UNSURE], "show_error": False}
    sheet.data_validation(1, verdict, last_row, verdict, choices)
    sheet.autofilter(0, 0, last_row, len(header) - 1)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def lined_up(matches: DecidedPairs) -> list[tuple[str, str]]:
    """The left and right name of each column, shared ones first. One that is lacking is empty."""
    records = matches.records
    left, right = (list(map(str, t.frame.columns)) for t in (records.left, records.right))
    claimed = set(records.right_names.values())
    pairs = [
        (name, records.right_names.get(name, name if name in right and name not in claimed else ""))
        for name in left
    ]
    paired = {name for _, name in pairs}
    pairs += [("", name) for name in right if name not in paired]
    return sorted(pairs, key=lambda names: not are_comparable(names))[:MOST_COLUMNS]


def are_comparable(names: tuple[str, str]) -> bool:
    """Both tables have the column, and it describes the record rather than its place in a file."""
    return all(names) and names[0] not in TRACE_COLUMNS


def shown_records(
    table: Table, rows: np.ndarray, side: str
) -> list[tuple[str, dict[str, str], str]]:
    """Each record's id and cells, and its hidden description."""
    shown: list[tuple[str, dict[str, str], str]] = []
    for (label, source, own), cells in zip(table.origins(rows), table.texts(rows), strict=True):
        kept = [name for name in own if name not in TRACE_COLUMNS][:KEPT_VALUES]
        values = {name: own[name][:KEPT_CHARACTERS] for name in kept}
        mention = {
            "pair": len(shown),
            "side": side,
            "id": label,
            "source": source,
            "values": values,
        }
        while not fits_a_cell(text := json.dumps(mention, ensure_ascii=False)) and values:
            values.popitem()
        shown.append((label, cells, text))
    return shown
