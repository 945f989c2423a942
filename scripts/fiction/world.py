"""Who really worked where, and whom each complaint is really about."""

import random
from dataclasses import dataclass, replace
from datetime import date, timedelta

AGENCIES = {"alder_pd": 60, "brackwater_so": 45, "cinder_pd": 30}
FIRST_NAMES = {
    "F": "Amara Beatriz Colette Dolores Edith Farida Greta Hélène Imogen Jocelyn Keisha Lucía",
    "M": "Anselm Bertrand Cormac Desmond Emeka Fletcher Gustavo Horace Ignacio Jérôme Kwame Lyle",
}
SURNAME_STARTS = "Ash Birch Cobble Dun Fenn Gorse Hazel Kestrel Lark Moss Nettle Quill Rush Thistle"
SURNAME_ENDS = "bourne combe garth haven mere ridge stead wick worth"
AWKWARD_SURNAMES = ["O'Quillan", "McFennick", "Peñagrís", "Müllerhof", "Lark-Dunmore"]
RANKS = ["officer"] * 6 + ["detective", "detective", "sergeant", "lieutenant"]
ALLEGATIONS = ["discourtesy", "excessive force", "neglect of duty", "improper search"]
FINDINGS = ["sustained", "not sustained", "exonerated", "unfounded"]
LAST_DAY = date(2023, 12, 31)


@dataclass(frozen=True)
class Person:
    first: str
    middle: str
    last: str
    sex: str
    born: date


@dataclass(frozen=True)
class Job:
    person: Person
    agency: str
    badge: str
    rank: str
    hired: date
    left: date | None
    # How this agency spells the surname.
    last: str


@dataclass(frozen=True)
class Complaint:
    job: Job
    case: str
    received: date
    allegation: str
    finding: str
    last: str
    gives_badge: bool


@dataclass(frozen=True)
class World:
    jobs: list[Job]
    complaints: list[Complaint]


class Dice:
    """Built on `random()` alone, the one sequence that Python keeps the same in every version."""

    def __init__(self, start: int) -> None:
        self._random = random.Random(start).random

    def below(self, limit: int) -> int:
        return int(self._random() * limit)

    def pick(self, options: list[str]) -> str:
        return options[self.below(len(options))]

    def day(self, first: date, last: date) -> date:
        return first + timedelta(self.below((last - first).days + 1))

    def typo(self, word: str) -> str:
        at = 3 + self.below(len(word) - 4)
        swapped, dropped = word[at + 1] + word[at], word[at + 1]
        return word[:at] + self.pick([swapped, dropped]) + word[at + 2 :]


def invent(start: int = 1) -> World:
    dice = Dice(start)
    surnames = [a + b for a in SURNAME_STARTS.split() for b in SURNAME_ENDS.split()]
    names: set[tuple[str, str]] = set()
    jobs = []
    for agency, size in AGENCIES.items():
        for number in range(size):
            person = _person(dice, AWKWARD_SURNAMES if number < 2 else surnames, names)
            hired = dice.day(person.born + timedelta(22 * 365), date(2018, 12, 31))
            left = dice.day(hired + timedelta(900), date(2021, 12, 31)) if number % 4 == 3 else None
            badge = f"{number * 13 + 7:04}"
            jobs.append(Job(person, agency, badge, dice.pick(RANKS), hired, left, person.last))
    namesakes = _namesakes(jobs[4], jobs[5])
    jobs += [*namesakes, *_moves(dice, [job for job in jobs if job.left][::5])]
    accused = [jobs[dice.below(len(jobs))] for _ in range(150)] + [jobs[4], namesakes[0]]
    complaints = [_complaint(dice, job, number) for number, job in enumerate(accused, 1)]
    # Nothing on this one says which of the two officers of that name it is about: both served then.
    unclear = _complaint(dice, replace(jobs[4], hired=namesakes[0].hired), len(accused) + 1)
    unclear = replace(unclear, job=jobs[4], gives_badge=False)
    return World(jobs, [*complaints, unclear])


def _person(dice: Dice, surnames: list[str], taken: set[tuple[str, str]]) -> Person:
    while True:
        sex = dice.pick(["F", "M"])
        name = dice.pick(FIRST_NAMES[sex].split()), dice.pick(surnames)
        if name not in taken:
            taken.add(name)
            born = dice.day(date(1958, 1, 1), date(1994, 12, 31))
            return Person(name[0], dice.pick(list("ABCDEGHJKLMNPRST")), name[1], sex, born)


def _namesakes(colleague: Job, stranger: Job) -> list[Job]:
    """Other people with the same names: one in the same agency, and one elsewhere."""
    younger = replace(colleague.person, born=date(1996, 5, 17))
    older = replace(stranger.person, born=date(1952, 9, 23))
    return [
        replace(colleague, person=younger, badge="0900", hired=date(2019, 3, 18)),
        Job(
            older, "cinder_pd", "0901", "sergeant", date(1976, 2, 16), date(1979, 6, 29), older.last
        ),
    ]


def _moves(dice: Dice, leavers: list[Job]) -> list[Job]:
    """Officers who join the next agency, where every other one is misspelt."""
    agencies = list(AGENCIES)
    return [
        replace(
            job,
            agency=agencies[(agencies.index(job.agency) + 1) % len(agencies)],
            badge=f"{950 + number:04}",
            hired=(job.left or job.hired) + timedelta(20 + dice.below(200)),
            left=None,
            last=dice.typo(job.last) if number % 2 else job.last,
        )
        for number, job in enumerate(leavers)
    ]


def _complaint(dice: Dice, job: Job, number: int) -> Complaint:
    received = dice.day(job.hired, job.left or LAST_DAY)
    return Complaint(
        job,
        case=f"{received.year}-{number:04}",
        received=received,
        allegation=dice.pick(ALLEGATIONS),
        finding=dice.pick(FINDINGS),
        last=dice.typo(job.last) if dice.below(6) == 0 else job.last,
        gives_badge=job.agency == "alder_pd",
    )
