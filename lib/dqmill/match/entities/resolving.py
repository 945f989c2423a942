"""`resolve`: every step from the tables to an id for each of their rows."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from dqmill.core import DqError
from dqmill.match.comparisons.base import Comparison
from dqmill.match.comparisons.person import NAME_KINDS
from dqmill.match.comparisons.timeline import RANDOM_PAIRS, Timeline
from dqmill.match.constraints import AtMostOne, compile_constraints
from dqmill.match.entities.candidates import Candidates, Pairs
from dqmill.match.entities.joining import Joining
from dqmill.match.entities.judged import Judged
from dqmill.match.entities.passes import join_profiles
from dqmill.match.entities.profiles import Profiles, equal_rows, find_profiles, find_rosters
from dqmill.match.entities.resolution import Resolution, SparkResolution, with_lasting_ids
from dqmill.match.entities.sources import Stated, read_sources
from dqmill.match.entities.stored import store
from dqmill.match.entities.taught import teach
from dqmill.match.entities.traits import Trait, find_traits
from dqmill.match.entities.views import Views
from dqmill.match.errors import stricter_threshold
from dqmill.match.held import workers_for
from dqmill.match.learn.blocks import Space
from dqmill.match.learn.choices import bits_of, listed
from dqmill.match.learn.matching import with_ids
from dqmill.match.learn.model import Model
from dqmill.match.learn.plan import Plan
from dqmill.match.learn.scoring import TRAINING_PAIRS
from dqmill.match.learn.steps import LONG_RUN
from dqmill.match.learn.training import Trainer
from dqmill.match.records import Records, Table
from dqmill.match.rulings import Casebook, VerdictSource, keep_notes
from dqmill.match.workers import HERE, is_spark
from dqmill.notes import counted, say

THRESHOLD = 0.8
MOST_SOURCES = 200
# The model learns from every candidate of about this many profiles.
PROBES = 10_000
# However many profiles belong to someone known, this share may be of someone new.
FEWEST_NEW, PRIOR_NEW = 0.1, 10


def resolve(
    tables: Mapping[str, pd.DataFrame] | pd.DataFrame,
    *,
    id: str | Mapping[str, str] | None = None,
    ledger: str | os.PathLike[str] | None = None,
    prefix: str = "P",
    kinds: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Collection[str] = (),
    rosters: Collection[str] | None = None,
    threshold: float = THRESHOLD,
    precision: float | None = None,
    constraints: Iterable[Any] = (),
    verdicts: VerdictSource = None,
) -> Resolution:
    """Give every row of every table the id of the person or organisation that it is about.

    `id` names the column of row ids, or each table's; by default they are the index. With a
    `ledger`, entity ids last from one run to the next. All else is worked out unless stated.
    """
    Plan.of(None, {"threshold": threshold})
    Plan.of(None, {"precision": precision})
    if is_spark(tables):
        tables = {"table": tables}  # type: ignore[dict-item]
    if isinstance(tables, pd.DataFrame):
        tables = {Path(tables.attrs.get("source") or "table").stem: tables}
    _check(tables, id)
    ids = {name: id[name] if isinstance(id, Mapping) else id for name in tables}
    workers = workers_for(tables.values(), ids.values())
    frames = {name: workers.hold(frame) for name, frame in tables.items()}
    stated = Stated(kinds or {}, columns or {}, _several(ignore), rosters and _several(rosters))
    casebook = Casebook.read(verdicts)
    told, judged, start, candidates, tried = workers.run(
        _study, frames, ids, stated, list(constraints), casebook
    )
    count, notes = workers.fetch(told).values()
    keep_notes(notes)

    while True:
        joining = join_profiles(start, threshold, candidates, tried, count, workers)
        stricter = precision and workers.fetch(workers.run(_stricter, joining, precision))
        if not stricter or stricter <= threshold:
            break
        threshold = stricter
    del start, candidates, tried

    resolution, told = workers.run(_resolution, judged, joining, prefix)
    summary, small = workers.fetch(told).values()
    if ledger:
        resolution = with_lasting_ids(resolution, Path(ledger), prefix, workers)
    say(f"Found {summary}.\n{small['errors']}")
    store(resolution, workers)
    if workers is HERE:
        return resolution
    small |= {"given": {str(name): frame for name, frame in tables.items()}}
    return SparkResolution(workers, resolution, summary, small)


def _study(
    frames: Mapping[str, pd.DataFrame],
    ids: Mapping[str, str | None],
    stated: Stated,
    constraints: list[Any],
    casebook: Casebook,
) -> tuple[dict[str, Any], Judged, Callable[[float], Joining], Candidates, Pairs]:
    """From the tables to their profiles, a model, and what starts to join them at a threshold."""
    given = _tables(frames, ids)
    stated.check(given)
    rows = sum(len(table.frame) for table in given.values())
    progress = say if rows >= LONG_RUN else lambda _: None

    progress(f"Looking at the columns of {rows:,} rows")
    filled = {name: table for name, table in given.items() if len(table.frame)}
    sources, names = read_sources(filled, stated)
    traits = find_traits(sources, stated)
    fields = _fields(names, traits, rows, len(sources))
    traits = [trait for trait in traits if trait.name in {own.name for own in fields}]
    lists = find_rosters(sources, fields, stated.rosters)
    views = Views({str(name): frame for name, frame in frames.items()}, given, sources, traits)
    single = [views.column(own.column) for own in constraints if isinstance(own, AtMostOne)]
    equal = equal_rows(sources, lists, fields, single)
    judged = Judged(views, casebook, equal)
    profiles = find_profiles(sources, lists, fields, judged.parted)
    del fields, names, equal, single

    progress(f"Comparing {len(profiles):,} profiles")
    candidates, everyone = Candidates(profiles), np.arange(len(profiles), dtype=np.int32)
    stride = len(profiles) // PROBES + 1
    tried = candidates.of(everyone[::stride], everyone)
    model = _learn(profiles, tried, 1 / stride)
    allowed = None
    if constraints:
        allowed = compile_constraints(
            constraints, Records(views.whole_rows(profiles.example), None)
        )
    rulings = judged.of_profiles(profiles)
    teach(model, tried, rulings)
    told = {"count": len(profiles), "notes": judged.rulings.notes}
    return told, judged, partial(Joining, model, profiles, rulings, allowed), candidates, tried


def _stricter(joining: Joining, precision: float) -> float:
    return stricter_threshold(joining.score[joining.joined >= 0], precision)


def _resolution(judged: Judged, joining: Joining, prefix: str) -> tuple[Resolution, dict[str, Any]]:
    judged.refuse_lost_links(joining.profiles, joining.groups.of_profile)
    chosen = _choices(judged.views, joining)
    say("\n".join(["Chose:", *(f"  {name}: {line}" for name, line in chosen.items())]))
    resolution = Resolution(judged.views, joining, chosen, prefix)
    small = {"choices": chosen, "errors": resolution.errors}
    return resolution, {"summary": repr(resolution), "small": small}


def _several(names: Collection[str]) -> Collection[str]:
    return [names] if isinstance(names, str) else names


def _check(tables: Mapping[str, pd.DataFrame], ids: str | Mapping[str, str] | None) -> None:
    if not isinstance(tables, Mapping) or not 0 < len(tables) <= MOST_SOURCES:
        raise DqError(
            f"Give from 1 to {MOST_SOURCES} tables, each under a name.",
            advice='Write resolve({"roster": roster, "complaints": complaints}).',
        )
    for name in sorted(tables, key=str):
        if isinstance(ids, Mapping) and name not in ids:
            raise DqError(f'`id` names no column for the table "{name}".')


def _tables(frames: Mapping[str, pd.DataFrame], ids: Mapping[str, str | None]) -> dict[str, Table]:
    """In the order of their names, so that the order in which they were given cannot matter."""
    found, start = {}, 0
    for name in sorted(frames, key=str):
        frame = with_ids(frames[name], ids[name])
        found[str(name)] = table = Table(frame, start)
        table.source = table.source or str(name)
        start += len(frame)
    if not start:
        raise DqError("There are no rows to resolve.")
    return found


def _fields(
    names: list[Comparison], traits: list[Trait], rows: int, tables: int
) -> list[Comparison]:
    fields = list(names)
    for trait in traits:
        built = trait.build(rows)
        while built.name in (*(own.name for own in fields), *Views.RESERVED):
            built.name += "_"
        if built.codes.max() >= 0:
            trait.name = built.name
            fields.append(built)
    for own in fields:
        own.spans_tables = tables > 1
    return fields


def _learn(profiles: Profiles, tried: Pairs, share: float) -> Model:
    """`tried` has every candidate of this share of the profiles."""
    space, fields = Space(len(profiles), None), list(profiles.fields)
    if space.pairs and any(own.kind in NAME_KINDS for own in fields):
        timeline = Timeline(profiles.years)
        fields += [timeline] if timeline.fit(*space.sample(RANDOM_PAIRS)) else []
    model = Model(fields, space)
    if not space.pairs:
        model.weights = [np.zeros(len(own.levels)) for own in fields]
        return model
    first, second = (own[tried[0] < tried[1]] for own in tried)
    stride = len(first) // TRAINING_PAIRS + 1
    sampled = pd.factorize(second)[0] % stride == 0
    pairs = model.compare(first[sampled], second[sampled])
    # A profile with namesakes in a roster would teach that one person differs as they do.
    named = pairs[model.names_agree(pairs) & profiles.is_listed[pairs.first]]
    claims = pd.MultiIndex.from_arrays([named.second, profiles.source[named.first]])
    is_clear = ~np.isin(pairs.second, named.second[claims.duplicated()])
    kept = (len(np.unique(pairs.second[is_clear])) + 1) / (len(np.unique(pairs.second)) + 1)
    trainer = Trainer(model, share * kept / stride, None)
    if not is_clear.any():
        return model
    trainer.train(pairs := pairs[is_clear], np.ones(len(pairs), bool))
    # Relatives share names, and the model allows for them already.
    model.caps = {
        pair: most
        for pair, most in model.caps.items()
        if pair[0] not in model.names or not model.conflicts.about_people
    }
    # The model's prior is for any pair. A profile, though, is one person's or else someone new's,
    # and the fewer are new, the likelier is its best partner.
    asked = np.count_nonzero(~profiles.is_listed) * trainer.share
    known = len(np.unique(pairs.second[model.bits(pairs) > 0]))
    model.prior -= np.log2(np.clip(1 - known / (asked + PRIOR_NEW), FEWEST_NEW, 1))
    return model


def _choices(views: Views, joining: Joining) -> dict[str, str]:
    profiles, model, traits, lines = joining.profiles, joining.model, views.traits, {}
    for number, source in enumerate(views.sources):
        count = counted(int(np.sum(profiles.source == number)), "profile")
        role = "a roster of different people" if profiles.is_roster[number] else count
        used = {trait.columns[source].name for trait in traits if source in trait.columns}
        kinds = source.kinds
        used |= {name for name in kinds if kinds[name] in (*NAME_KINDS, "name")}
        dated = [name for name in kinds if name not in used and kinds[name].endswith("_date")]
        unused = [name for name in kinds if name not in {*used, *dated}]
        named = f"named by {listed(source.name_columns)}" if source.name_columns else "no names"
        lines[source.name] = "; ".join(
            [f"{counted(source.size, 'row')}, {role}", named]
            + [f"dated by {listed(dated)}"] * bool(dated)
            + [f"not compared: {listed(unused)}"] * bool(unused)
        )
    titles = {trait.name: trait.titles for trait in traits}
    for own, weights, rarity in zip(model.fields, model.weights, model.rarity, strict=False):
        label = "one life" if isinstance(own, Timeline) else own.label
        title = titles.get(own.name, own.name)
        title += f" ({label})" * (title != label)
        lines[title] = bits_of(own, weights, rarity)
    if model.lessons:
        lines["weights"] = "corrected by verdicts"
    lines["scores"] = f"a link from {joining.threshold}"
    return lines
