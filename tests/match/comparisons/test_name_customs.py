"""People's names in other scripts, other romanisations and other naming customs."""

from itertools import product

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import dedupe, link


def people(names, births=True):
    frame = pd.DataFrame({"name": list(names)})
    days = [f"{1941 + n % 50}-{n % 12 + 1:02}-{n % 27 + 2:02}" for n in range(len(frame))]
    return frame.assign(born=days) if births else frame


def linked(frame):
    return sorted(zip(frame["left_id"].astype(int), frame["right_id"].astype(int), strict=True))


def in_order(names):
    return [(n, n) for n in range(len(names))]


SCRIPTS = {
    "Cyrillic": {
        "TSVETAN PETROV VARBISHKI": "Цветан Върбишки",
        "Yordanka Zhelyazkovska": "Йорданка Желязковска",
        "Dmitri Chtcherbakovski": "Щербаковский, Дмитрий",
    },
    "Greek": {
        "Eleftherios Vlachakoudis": "Ελευθέριος Βλαχακούδης",
        "Dora Bakopoulou": "Ντόρα Μπακοπούλου",
        "Photini Xanthelaki": "Φωτεινή Ξανθελάκη",
        "Kyriakos Tzimourtas": "Κυριάκος Τζιμούρτας",
    },
    "Arabic": {
        "Abdul Karim al-Tarnishi": "عبد الكريم الطرنيشي",
        "Youssef Barkouni": "يوسف برقوني",
        "Fatima Mazrouki": "فاطمة مزروقي",
    },
    "Devanagari": {"Narendra Barvekar": "नरेंद्र बर्वेकर", "Sanjay Kotharia": "संजय कोठारिया"},
    "Hangul": {"LEE Dal-moon": "이달문", "Park Byul Hee": "박별희", "Sol-bin Chung": "정솔빈"},
}
SCRIPTS["several"] = dict(next(iter(names.items())) for names in SCRIPTS.values())
SCRIPTS["several"]["Seol Dalmun"] = "설달문"
del SCRIPTS["several"]["LEE Dal-moon"]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_name_meets_its_romanisation(script):
    names = SCRIPTS[script]
    assert linked(link(people(names), people(names.values())).pairs) == in_order(names)
    assert linked(link(people(names.values()), people(names)).pairs) == in_order(names)


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_birthday_does_not_link_other_names_in_another_script(script):
    ours, theirs = list(SCRIPTS[script]), list(SCRIPTS[script].values())
    assert link(people(ours), people(theirs[1:] + theirs[:1])).pairs.empty


def test_a_substitution_is_learned_from_those_born_on_one_day_and_not_from_names_alone():
    """Ukrainian has an h for the letter that Russian reads as g."""
    given = {"Hlib": "Гліб", "Hanna": "Ганна", "Olha": "Ольга"}
    family = {"Hohola": "Гогола", "Hryha": "Грига", "Luhovyh": "Луговиг", "Dohan": "Доган"}
    ours, theirs = (
        [" ".join(name) for name in product(*own)]
        for own in [(given, family), (given.values(), family.values())]
    )
    assert linked(link(people(ours), people(theirs)).pairs) == in_order(ours)
    alone = link(
        people(ours, births=False), people(theirs, births=False), kinds={"name": "full_name"}
    )
    assert alone.pairs.empty


def test_one_table_may_mix_scripts():
    names = SCRIPTS["Greek"]
    both = pd.concat([people(names), people(names.values())], ignore_index=True)
    assert dedupe(both).clusters.factorize()[0].tolist() == [*range(len(names))] * 2


def test_two_romanisations_are_possible_alone_and_a_match_with_a_birthday():
    ours = ["QADDOUMI, Muhammad", "TCHOUKHRAIEV, Evgueni", "TESTWOOD, Arthur"]
    theirs = ["GADUMY, Mohamed", "CHUKHRAYEV, Yevgeny", "TESTWOOD, Arthur"]
    alone = link(people(ours, births=False), people(theirs, births=False))
    assert (linked(alone.pairs), linked(alone.possible)) == ([(2, 2)], [(0, 0), (1, 1)])
    assert linked(link(people(ours), people(theirs)).pairs) == in_order(ours)


GIVEN = ["Ondrel", "Balint", "Kazimo", "Tuvan", "Ilkor", "Zerlin"]
FAMILY = ["Varnok", "Dulmaz", "Pekaro", "Hostav", "Milzer", "Rabuni", "Golvet"]
SECOND = ["Ustrin", "Lomeda", "Cavort", "Embaza", "Norquil"]
NAMES = [
    (given, family + "aeiouy"[n % 6] * (n % 5 > 0) + "klmnprs"[n % 7] * (n % 3), SECOND[n % 5])
    for n, (given, family) in enumerate(product(GIVEN, FAMILY))
]


@pytest.mark.parametrize(
    "custom",
    [
        "{family} {given}",
        "{family} {given} {second}ovich",
        "{given} {second}ov {family}",
        "{given} {family} {second}",
        "Datuk Seri {given} {family}",
        "Prof. Dr. h.c. {given} {family} MdB",
        "Zumbaro {given} {family}",
    ],
)
def test_a_table_with_another_custom_is_linked(custom):
    plain = people(f"{given} {family}" for given, family, _ in NAMES)
    other = people(custom.format(given=g, family=f, second=s) for g, f, s in NAMES)
    assert linked(link(plain, other).pairs) == in_order(NAMES)


def test_names_of_no_known_language_have_the_safeguards_for_people():
    names = [f"{given} {family}" for given, family, _ in NAMES]
    frame = pd.DataFrame({"name": [*names, f"Kazimo {NAMES[0][1]}"], "party": "Blue"})
    found = dedupe(frame)
    assert found.plan.kinds["name"] == "full_name"
    assert found.clusters.iloc[0] != found.clusters.iloc[-1]


def test_a_suffix_that_is_run_into_the_surname_is_read():
    left = pd.DataFrame({"first_name": ["Dennis", "Omar"], "last_name": ["TESTWOODJR", "Abunasr"]})
    right = left.assign(last_name=["Testwood", "Abuna"], suffix=["Jr", "Sr"])
    assert linked(link(left, right).pairs) == [(0, 0)]


def test_names_that_no_romanisation_brings_together_are_refused():
    """Japanese names are written in Chinese characters, and read in another way."""
    family = {"山田": "Yamada", "鈴木": "Suzuki", "高橋": "Takahashi", "渡辺": "Watanabe"}
    characters = dict(
        zip(
            "一二三四五六七八九十",
            ["ichi", "ji", "zo", "shi", "go", "roku", "nana", "hachi", "ku", "to"],
            strict=True,
        )
    )
    names = list(product(family, characters))
    ours = people(f"{family[surname]}{characters[n]} {family[surname]}" for surname, n in names)
    theirs = people(f"{surname}{n}郎" for surname, n in names)
    with pytest.raises(DqError, match=r"different scripts \(Chinese and Latin\)"):
        link(ours, theirs)


def test_a_title_alone_is_no_given_name():
    left = people(["Testwood", "Quillby"]).rename(columns={"name": "last_name"})
    ours, theirs = left.assign(first_name=["Sir", "Ann B"]), left.assign(first_name=["Tom", "Ann"])
    parts = link(ours, theirs).explain(0, 0).set_index("field")["part"]
    assert parts["given name"] == 0
