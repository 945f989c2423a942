"""An invented police department's records, with the troubles of real ones, and their truth.

Classes are hired on one day, names recur and change, sons follow their fathers and take their
badges, numbers are reissued, and some officers are in no roster.
"""

import nicknames
import numpy as np
import pandas as pd
from people import skewed, words

FIRST_YEAR, LAST_YEAR = 1950, 2018
RECORDS_BEGIN = 1995
RANKS = np.array(["POLICE OFFICER", "DETECTIVE", "SERGEANT", "LIEUTENANT"], object)
RACES = np.array(["WHITE", "BLACK", "HISPANIC", "ASIAN"], object)
MEN = """michael john james robert thomas william joseph richard david daniel edward anthony
patrick kevin mark paul charles timothy brian ronald kenneth george frank steven donald raymond
christopher dennis matthew eric lawrence gregory jose peter gerald scott stephen andrew"""
WOMEN = """mary patricia jennifer maria linda michelle susan kathleen lisa barbara elizabeth karen
deborah nancy sandra kimberly margaret denise laura christine sharon donna angela cynthia"""
# Shares of officers.
WOMEN_SHARE, RENAMED_WOMEN, SONS, TWINS, UNLISTED = 0.2, 0.15, 0.015, 0.002, 0.04
# Each table's share of the rows that are not the roster's.
SHARES = {"complaints": 0.25, "force": 0.1, "awards": 0.35, "salaries": 0.3}


def officers(count: int, random: np.random.Generator) -> pd.DataFrame:
    """The truth. Times are in years, and badges are issued at hiring and at two promotions."""
    is_woman = random.random(count) < WOMEN_SHARE
    rarer = np.array(sorted({name for name, _, _ in nicknames.name_triplets()}), object)
    random.shuffle(rarer)
    given = [
        skewed(random, np.array([*usual.split(), *others]), count)
        for usual, others in ((WOMEN, rarer[::2]), (MEN, rarer[1::2]))
    ]
    common = random.choice(MEN.split()[:12], count)
    given[1] = np.where(random.random(count) < 0.3, common, given[1])
    surnames = np.append(words(random, count // 2 + 50, 2), words(random, 2 * count, 3))
    random.shuffle(surnames)
    classes = random.uniform(FIRST_YEAR, LAST_YEAR - 1, max(count // 60, 8))
    hired = random.choice(classes, count)
    people = pd.DataFrame(
        {
            "first": np.where(is_woman, *given),
            "middle": skewed(random, np.array([*"JAMLERDPTFCWSGBKHNV"]), count),
            "last": skewed(random, surnames, count),
            "suffix": "",
            "gender": np.where(is_woman, "FEMALE", "MALE"),
            "race": random.choice(RACES, count, p=[0.58, 0.23, 0.16, 0.03]),
            "born": hired - 21 - random.gamma(2.5, 2.6, count),
            "hired": hired,
            "badge": random.integers(1000, 1000 + max(count * 0.6, 5000), count),
        }
    )
    people.loc[random.random(count) < 0.12, "middle"] = ""
    for name in ("second_badge", "third_badge"):
        people[name] = random.permutation(people["badge"].to_numpy())
    men = random.permutation(np.flatnonzero(~is_woman))
    fathers = men[hired[men] < LAST_YEAR - 35][: int(SONS * count)]
    sons, twins, others = np.split(
        np.setdiff1d(men, fathers), np.cumsum([len(fathers), int(TWINS * count)])
    )
    family = ["first", "middle", "last", "race"]
    people.loc[sons, family] = people.loc[fathers, family].to_numpy()
    people.loc[sons, "suffix"] = np.where(random.random(len(sons)) < 0.7, "JR", "")
    people.loc[sons[::8], "badge"] = people.loc[fathers[::8], "badge"].to_numpy()
    people.loc[sons, "born"] = people.loc[fathers, "born"].to_numpy() + random.uniform(
        22, 33, len(sons)
    )
    classes.sort()
    people.loc[sons, "hired"] = classes[
        np.searchsorted(classes[:-1], people.loc[sons, "born"] + 23)
    ]
    for name in ("last", "race", "born", "hired"):
        people.loc[twins, name] = people.loc[others[: len(twins)], name].to_numpy()
    served = np.where(
        random.random(count) < 0.15, random.uniform(1, 15, count), random.normal(28, 5, count)
    )
    people["left"] = people["hired"] + served
    for name, share in (("promoted", 0.4), ("promoted_again", 0.12)):
        since = people.get("promoted", people["hired"])
        people[name] = np.where(
            random.random(count) < share, since + random.uniform(4, 14, count), np.inf
        )
    is_renamed = is_woman & (random.random(count) < RENAMED_WOMEN)
    people["renamed"] = np.where(is_renamed, people["hired"] + random.uniform(1, 12, count), np.inf)
    people["new_last"] = skewed(random, surnames, count)
    double = random.random(count) < 0.3
    people.loc[double, "new_last"] = people["last"][double] + "-" + people["new_last"][double]
    for name in ("first", "last", "new_last"):
        people[name] = people[name].str.upper()
    return people


def records(people: int, rows: int, seed: int = 0) -> dict[str, pd.DataFrame]:
    """A roster and four tables of events. Each row's true officer is in the column `person`."""
    random = np.random.default_rng(seed)
    truth = officers(people, random)
    begins, ends = truth["hired"].clip(lower=RECORDS_BEGIN), truth["left"].clip(upper=LAST_YEAR)
    exposure = (ends - begins).clip(lower=0).to_numpy()

    def events(table: str, unevenness: float, typos: float) -> _Rows:
        weight = exposure * random.gamma(1 / unevenness, unevenness, people)
        who = random.choice(people, int(SHARES[table] * (rows - people)), p=weight / weight.sum())
        when = begins.to_numpy()[who] + random.random(len(who)) * exposure[who]
        # Some complaints and awards come after an officer has left.
        late = (random.random(len(who)) < 0.01) & (table in ("complaints", "awards"))
        return _Rows(truth, who, when + late * random.exponential(2, len(who)), random, typos)

    listed = np.flatnonzero(random.random(people) > UNLISTED)
    own = _Rows(truth, listed, ends.to_numpy()[listed], random, 0.002)
    tables = {
        "roster": own.table(
            last_name=own.last(),
            first_name=own.first(),
            middle_initial=own.of("middle"),
            suffix_name=own.of("suffix"),
            gender=own.of("gender"),
            race=own.of("race"),
            birth_year=own.number(own.of("born")),
            appointed_date=own.date(own.of("hired")),
            resignation_date=own.date(own.of("left")).where(own.of("left") < LAST_YEAR),
            current_rank=own.rank(),
            star1=own.sometimes(own.number(own.of("badge")), 0.75),
            star2=own.number(own.of("second_badge")).where(own.steps() > 0),
            star3=own.number(own.of("third_badge")).where(own.steps() > 1),
        )
    }
    own = events("complaints", 1.2, 0.01)
    tables["complaints"] = own.table(
        cr_id=own.number(1_000_000 + random.integers(len(own.who), size=len(own.who))),
        incident_date=own.date(own.when),
        first_name=own.first(),
        middle_initial=own.sometimes(own.of("middle"), 0.9),
        last_name=own.last(),
        birth_year=own.sometimes(own.number(own.of("born") + own.unlucky(0.005)), 0.9),
        gender=own.of("gender").str[0],
        appointed_date=own.sometimes(own.date(own.of("hired")), 0.95),
        star=own.sometimes(own.badge(), 0.7),
        rank=own.rank(),
        category=own.any_of("FORCE", "SEARCH", "VERBAL ABUSE", "NEGLECT", "TRAFFIC"),
    )
    own = events("force", 1.5, 0.01)
    tables["force"] = own.table(
        trr_date=own.date(own.when),
        officer_first_name=own.first(),
        officer_last_name=own.last(),
        officer_age=own.number(own.when - own.of("born")),
        officer_sex=own.of("gender"),
        officer_race=own.of("race").str[:3],
        badge_no=own.sometimes(own.badge(), 0.85),
        subject_race=own.any_of(*RACES),
        weapon=own.any_of("NONE", "TASER", "FIREARM", "SPRAY"),
    )
    own = events("awards", 1.0, 0.003)
    tables["awards"] = own.table(
        last_name=own.last(with_suffix=True),
        first_name=own.first(),
        middle_initial=own.of("middle"),
        gender=own.of("gender"),
        race=own.of("race"),
        birth_year=own.number(own.of("born")),
        appointed_date=own.date(own.of("hired")),
        current_star=own.sometimes(own.badge(LAST_YEAR), 0.8),
        award_type=own.any_of("HONORABLE MENTION", "COMMENDATION", "ATTENDANCE", "FITNESS"),
        award_start_date=own.date(own.when),
    )
    own = events("salaries", 0.1, 0.003)
    name = own.last(with_suffix=True) + ", " + own.first() + " " + own.of("middle")
    # Some worked for the city before they joined the police, and some ages are simply wrong.
    employed = own.of("hired") - own.unlucky(0.08) * (own.who % 3 + 0.4)
    tables["salaries"] = own.table(
        year=own.number(own.when),
        employee=name.str.strip(),
        title=own.rank(),
        salary=own.number(40_000 + 1500 * (own.when - own.of("hired")).round()),
        age_at_hire=own.number(employed - own.of("born") + 3 * own.unlucky(0.01)),
        org_hire_date=own.date(employed),
    )
    for name, table in tables.items():
        table.insert(0, "id", name[0].upper() + pd.Series(table.index).astype("str"))
    return tables


class _Rows:
    """Officers as one table shows them at some times. Its slips stick to an officer."""

    def __init__(
        self,
        truth: pd.DataFrame,
        who: np.ndarray,
        when: np.ndarray,
        random: np.random.Generator,
        typos: float,
    ) -> None:
        self.truth, self.who, self.when, self.random, self.typos = truth, who, when, random, typos

    def table(self, **columns: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({name: own.mask(own == "") for name, own in columns.items()}).assign(
            person=self.who
        )

    def of(self, column: str) -> pd.Series:
        return self._for_rows(self.truth[column])

    def _for_rows(self, cells: pd.Series) -> pd.Series:
        return cells.take(self.who).reset_index(drop=True)

    def unlucky(self, share: float) -> np.ndarray:
        return (self.random.random(len(self.truth)) < share)[self.who]

    def sometimes(self, cells: pd.Series, share: float) -> pd.Series:
        return cells.mask(self.unlucky(1 - share) | (self.random.random(len(cells)) < 0.01))

    def any_of(self, *labels: str) -> pd.Series:
        chosen = self.random.integers(len(labels), size=len(self.who))
        return pd.Series(pd.array(labels, "str").take(chosen))

    def number(self, numbers: pd.Series | np.ndarray) -> pd.Series:
        return pd.Series(np.asarray(numbers).astype(int), dtype="int64[pyarrow]").astype("str")

    def date(self, years: pd.Series | np.ndarray) -> pd.Series:
        which, days = pd.factorize(((np.asarray(years) - 1970) * 365.2425).astype(int))
        return pd.Series(pd.array(days.astype("datetime64[D]").astype(str), "str").take(which))

    def steps(self, when: float | None = None) -> pd.Series:
        now = np.minimum(self.when if when is None else when, self.of("left"))
        return (now > self.of("promoted")).astype(int) + (now > self.of("promoted_again"))

    def rank(self) -> pd.Series:
        return pd.Series(
            pd.array(RANKS, "str").take(self.steps() + (self.steps() > 0) * (self.who % 2))
        )

    def badge(self, when: float | None = None) -> pd.Series:
        held = [self.of(name) for name in ("badge", "second_badge", "third_badge")]
        return self.number(np.choose(self.steps(when), held))

    def first(self) -> pd.Series:
        short = {name.upper(): nick.upper() for name, _, nick in nicknames.name_triplets()}
        names = self.truth["first"]
        names = names.mask(self.random.random(len(names)) < 2 * self.typos, names.map(short))
        return self._mistyped(names.fillna(self.truth["first"]))

    def last(self, with_suffix: bool = False) -> pd.Series:
        old, new = (self._mistyped(self.truth[name]) for name in ("last", "new_last"))
        names = old.mask(self.when > self.of("renamed"), new)
        return (names + " " + self.of("suffix")).str.strip() if with_suffix else names

    def _mistyped(self, names: pd.Series) -> pd.Series:
        chosen = self.random.random(len(names)) < self.typos
        cuts = self.random.integers(1, 100, chosen.sum())
        names = names.copy()
        names[chosen] = [
            name[: (at := 1 + cut % max(len(name) - 1, 1))] + "AEIRS"[cut % 5] + name[at + 1 :]
            for name, cut in zip(names[chosen], cuts, strict=True)
        ]
        return self._for_rows(names)


def mistakes(found: pd.Series, truth: pd.Series) -> tuple[float, float]:
    """The share of rows whose entity is mostly someone else's, and that of people in several."""
    counts = pd.DataFrame({"entity": found.array, "person": truth.array}).value_counts()
    wrong = 1 - counts.groupby("entity").max().sum() / len(found)
    return float(wrong), float((counts.groupby("person").size() > 1).mean())
