"""Whose name a row is about, where it holds several: the officer's, and not the complainant's."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
from dqmill.match.learn.kinds import NAME_KINDS, judge
from dqmill.match.learn.profile import Profile
from dqmill.match.learn.values import words

MOST_NAMES = 50_000


def judge_tables(tables: list[list[Profile]], stated: list[dict[str, str]]) -> list[dict[str, str]]:
    """The kind of each column. One person's name is looked for in a table; other names are text."""
    first = [
        {p.name: own.get(p.name) or judge(p) for p in profiles}
        for profiles, own in zip(tables, stated, strict=True)
    ]

    def familiarity(table: int) -> Callable[[Profile], float]:
        @cache
        def elsewhere() -> set[str]:
            others = [(tables[n], first[n]) for n in range(len(tables)) if n != table]
            named = (
                p for profiles, kinds in others for p in profiles if kinds[p.name] in NAME_KINDS
            )
            names = (words(p.values.distinct[:MOST_NAMES]).drop_null().to_pylist() for p in named)
            return {word for column in names for name in column for word in name.split()}

        def share(column: Profile) -> float:
            found = [elsewhere().issuperset(split) for split in column.sample_words]
            return round(float(np.mean(found or [False])), 1)

        return share

    return [
        _settle(profiles, dict(first[n]), stated[n], familiarity(n))
        for n, profiles in enumerate(tables)
    ]


def _settle(
    profiles: list[Profile],
    kinds: dict[str, str],
    stated: dict[str, str],
    familiarity: Callable[[Profile], float],
) -> dict[str, str]:
    guessed = [p for p in profiles if p.name not in stated]
    if any(p.says("payee") for p in profiles):
        # Beside a payee, "Main Theatres" is a cost centre, however much it looks like a name.
        unheaded = [p for p in guessed if not any(map(p.says, ("payee", "subject", *NAME_KINDS)))]
        kinds |= {p.name: "text" for p in unheaded if kinds[p.name] in NAME_KINDS}
    _keep_one_name(profiles, kinds, stated, familiarity)
    if "given_name" in kinds.values() and "surname" not in kinds.values():
        _find_surname(profiles, kinds, stated)
    if not {"full_name", "surname"} & {*kinds.values()} and any(p.says("person") for p in profiles):
        # Few names of most languages are in the list of given names.
        for profile in guessed:
            if kinds[profile.name] == "text" and profile.says("name") and profile.could_be_names:
                kinds[profile.name] = "full_name"
                break
    whole = [p for p in guessed if kinds[p.name] == "full_name"]
    if whole and _names_a_bystander(whole[0], profiles, kinds):
        kinds[whole[0].name] = "text"
    named = [p for p in profiles if kinds[p.name] in NAME_KINDS]
    fullest = max((p.filled for p in profiles if kinds[p.name] != "ignore"), default=0)
    for profile in guessed:
        if kinds[profile.name] in ("text", "category") and _repeats(profile, named):
            kinds[profile.name] = "ignore"
        # A detail that few rows have tells more about where a row came from than who it is.
        if kinds[profile.name] in ("text", "category") and profile.filled < 0.45 * fullest:
            kinds[profile.name] = "ignore"
    return kinds


def _keep_one_name(
    profiles: list[Profile],
    kinds: dict[str, str],
    stated: dict[str, str],
    familiarity: Callable[[Profile], float],
) -> None:
    """Keep the name that the other table knows best, and the parts that stand nearest to it."""
    place = {p.name: number for number, p in enumerate(profiles)}

    def claim(column: Profile) -> tuple[float, ...]:
        said = column.says("surname"), column.says("full_name")
        counts = round(column.filled, 1), -place[column.name]
        return column.name in stated, familiarity(column), *said, *counts

    def of_kind(*wanted: str) -> list[Profile]:
        return [p for p in profiles if kinds[p.name] in wanted]

    def drop(columns: list[Profile]) -> None:
        kinds.update({p.name: "text" for p in columns if p.name not in stated})

    anchors = of_kind("surname", "full_name")
    anchor = max(anchors, key=claim) if len(anchors) > 1 else next(iter(anchors), None)
    if anchor:
        # A table may hold one name both whole and in parts.
        others = [p for p in anchors if p is not anchor]
        drop([p for p in others if not (_repeats(p, [anchor]) or _repeats(anchor, [p]))])
        if others and not of_kind("surname") and any(p.says("surname") for p in others):
            drop(of_kind("given_name", "middle_name", "suffix", "alias"))
        anchor = next(iter(of_kind("surname")), anchor)
    for kind in NAME_KINDS:

        def fit(column: Profile, kind: str = kind) -> tuple[float, ...]:
            if kind == "full_name":
                size = round(column.filled, 1), len(column.values.distinct)
                return column.name in stated, *size
            shared = len({*column.header.split()} & {*anchor.header.split()}) if anchor else 0
            gap = abs(place[column.name] - place[anchor.name]) if anchor else 0
            return column.name in stated, column.says(kind), shared, -gap, column.given_names

        if len(rivals := of_kind(kind)) > 1:
            drop(sorted(rivals, key=fit, reverse=True)[1:])


def _find_surname(profiles: list[Profile], kinds: dict[str, str], stated: dict[str, str]) -> None:
    """Take the column of varied single words that stands nearest to the given names."""
    given = next(place for place, p in enumerate(profiles) if kinds[p.name] == "given_name")
    options = [
        (p.length > 1.25, abs(place - given), -len(p.values.distinct), p.name)
        for place, p in enumerate(profiles)
        if kinds[p.name] == "text" and p.name not in stated
        if p.length < 1.6 and p.share(r"[^\d]+") > 0.8
    ]
    if options:
        kinds[min(options)[-1]] = "surname"


def _names_a_bystander(column: Profile, profiles: list[Profile], kinds: dict[str, str]) -> bool:
    """Whether the name is of a director or a contact, and the row about something else."""
    texts = [p for p in profiles if kinds[p.name] == "text"]
    return column.filled < 0.5 or any(
        p.length > 1.8
        and p.given_names < 0.35
        and re.search(r"\b(name|title|company|business)\b", p.header)
        and len(p.values.distinct) >= len(column.values.distinct)
        for p in texts
    )


def _repeats(column: Profile, others: list[Profile]) -> bool:
    """Whether a column's words are those that the other columns of its row already hold."""
    if not others:
        return False
    rows = np.flatnonzero(column.values.codes >= 0)
    rows = rows[:: len(rows) // 200 + 1]
    own, *rest = (
        words(p.values.of_records(rows).cells()).fill_null("").to_pylist()
        for p in [column, *others]
    )
    held = [set(" ".join(row).split()) for row in zip(*rest, strict=True)]
    return bool(len(rows)) and bool(
        np.mean([set(a.split()) <= b for a, b in zip(own, held, strict=True)]) > 0.8
    )
