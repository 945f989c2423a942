"""The names of things: two long lists, and one list with many spellings of each."""

from itertools import product

import pandas as pd
import pytest
from dqmill.match import dedupe, link

STEMS = [
    "".join(parts)
    for parts in product(
        ["Vex", "Tarn", "Drum", "Quil", "Pel", "Cor", "Wint", "Marl"],
        ["moor", "wick", "low", "court", "vane", "rell", "stone", "by"],
    )
]
TRADES = ["Shipping", "Textiles", "Energy", "Logistics", "Foods"]
FIRMS = [f"{stem} {TRADES[n % 5]}" for n, stem in enumerate(STEMS)]


def links(left, right, header="name"):
    found = link(pd.DataFrame({header: left}), pd.DataFrame({header: right}))
    return {
        (left[int(one)], right[int(other)])
        for one, other in zip(found.pairs["left_id"], found.pairs["right_id"], strict=True)
    }


def test_long_lists_learn_which_words_come_and_go_whatever_the_header():
    theirs = [f"{firm} Sirketi" for firm in FIRMS[:40]]
    expected = set(zip(FIRMS, theirs, strict=False))
    assert links(FIRMS, theirs) == links(FIRMS, theirs, "company") == expected


def test_lists_with_nothing_in_common_are_not_linked():
    assert not links(FIRMS[::2], FIRMS[1::2])


@pytest.mark.parametrize("others", [4, len(FIRMS)])
@pytest.mark.parametrize("header", ["name", "company"])
def test_a_real_word_parts_two_firms_and_a_legal_form_does_not(header, others):
    apart = {
        "Osprey Painting Ltd": "Osprey Printing Ltd",
        "Halton Borough Council": "Hatton Borough Council",
        "Juniper Fund 2": "Juniper Fund 3",
        "Kestrel Water Ltd": "Kestrel Water PLC",
        "Moor Monkton Parish Council": "Nun Monkton Parish Council",
        "Nettle Care": "Nettle Care Holdings",
    }
    same = {
        "Ibex Marine Private Limited": "Ibex Marine",
        "Gannet Grain Joint Stock Company": "Gannet Grain JSC",
        "OOO Sorrel Gaz": "Sorrel Gaz LLC",
        "Fennel Garne GmbH & Co. KG": "Fennel Garne",
        "Hazel Bancorp Inc /TX/": "Hazel Bancorp, Inc.",
        "Bramble Engineering": "Bramble Enginering",
    } | {firm: firm for firm in FIRMS[:others]}
    every = apart | same
    assert links(list(every), list(every.values()), header) == set(same.items())


def test_a_model_number_links_products_however_it_is_spaced():
    products = {
        "Osprey 8 Cup Kettle - OK2200WH": "Osprey OK-2200WH Rapid Boiler",
        "Osprey Wall Phone Set - OKXA7715": "Osprey OKX-A7715 Corded Telephone",
    }
    left, right = [*products, "Ibex Iron - IB410"], [*products.values(), "Ibex Iron - IB420"]
    assert links(left, right) == set(products.items())


def test_names_of_things_meet_across_scripts():
    names = {"Zavod Gromoplast": "Завод Громопласт", "Bank Lesnoy Dvor": "Банк Лесной Двор"}
    assert links(list(names), list(names.values()), "company") == set(names.items())


def test_many_spellings_of_one_body_come_together():
    bodies = ["Osprey College of Mining", "Gannet Marine Observatory", "Academy of Sorrelton"]
    forms = ["{}", "{}, Harbor, UK", "School of Law, {}", "{}, 4 Quay Lane, Harbor"]
    frame = pd.DataFrame({"body": [form.format(body) for body in bodies for form in forms]})
    assert dedupe(frame).clusters.factorize()[0].tolist() == [0] * 4 + [1] * 4 + [2] * 4


def test_a_list_of_like_bodies_stays_apart():
    names = [f"{stem} Community Primary School, Harbor, UK" for stem in STEMS]
    assert dedupe(pd.DataFrame({"body": names})).clusters.is_unique


def test_lists_of_lookalikes_with_nothing_in_common_are_not_linked():
    sports = ["Hockey", "Handball", "Volleyball"]
    forms = ["{} {} League", "{} Womens {} League", "{} {} League Cup", "{} Junior {} League"]
    names = [form.format(stem, sport) for stem in STEMS[:20] for sport in sports for form in forms]
    assert not links([name for n, name in enumerate(names) if n % 5], names[::5])


@pytest.mark.parametrize(("planned", "later"), [(len(FIRMS), 10), (10, len(FIRMS))])
def test_a_plan_keeps_its_way_of_comparing_as_the_tables_change(planned, later):
    def tables(size):
        left = pd.DataFrame({"name": FIRMS[:size]})
        return left, pd.DataFrame({"name": [*FIRMS[: size - 2], "Osprey Foods", "Ibex Mining"]})

    first = link(*tables(planned))
    assert link(*tables(planned), plan=first.plan).pairs.equals(first.pairs)
    pairs = link(*tables(later), plan=first.plan).pairs
    assert sorted(pairs["right_id"].astype(int)) == list(range(later - 2))


@pytest.mark.parametrize("header", ["name", "company"])
def test_every_row_of_a_name_that_both_tables_repeat_is_linked(header):
    frame = pd.DataFrame({header: FIRMS[:20] * 2 + FIRMS})
    ours, theirs = (
        pd.DataFrame({header: [f"{town} City Council"] * 3}) for town in ("Westerby", "Winterby")
    )
    assert (
        len(link(*(pd.concat([frame, own], ignore_index=True) for own in (ours, theirs))).pairs)
        == 20 * 3 * 3 + len(FIRMS) - 20
    )
