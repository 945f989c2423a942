"""Payees and other organisations, whose names differ by a word or not at all."""

import pandas as pd
import pytest
from dqmill.match import dedupe, link

from match.tables import table

OTHERS = ["Softwick Ltd", "Bayfield Plc", "Quill Lifts", "Orchard Bakery"]


def is_one(header, one, other, how):
    if how == "link":
        left, right = (pd.DataFrame({header: [name, *OTHERS]}) for name in (one, other))
        return "0" in set(link(left, right).pairs["left_id"].astype(str))
    clusters = dedupe(pd.DataFrame({header: [one, other, *OTHERS]})).clusters
    return clusters.iloc[0] == clusters.iloc[1]


@pytest.mark.parametrize("how", ["link", "dedupe"])
@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Harbor Care Ltd", "Harbor Care", True),
        ("The Harbor Blood and Tissue Bank", "HARBOR BLOOD & TISSUE BANK", True),
        ("UK0092855 : Harbor Care Ltd", "HARBOR CARE LIMITED", True),
        ("Harbor Healthcare", "Harbor Health Care", True),
        ("Harbor Engineering Ltd", "Harbor Enginering Ltd", True),
        ("Alder City Council", "Cinder City Council", False),
        ("East Alder Hospital Trust", "North East Alder Hospital Trust", False),
        ("Alder University Hospitals", "Alder University", False),
        ("1002345 Alder Inc", "1002346 Alder Inc", False),
        ("Mr J Quill", "Mrs J Quill", False),
        ("Daniel Okafor", "Daniela Okafor", False),
        ("Mark Dixon", "Mary Dixon", False),
    ],
)
def test_names_of_payees(one, other, same, how):
    assert is_one("supplier", one, other, how) == same


def test_a_short_list_is_judged_strictly_whatever_its_header():
    assert not is_one("body", "Department for Transport", "Department for Education", "link")


def test_an_office_settles_a_shortened_name_and_no_other():
    office = "195 Queen Street, Harbor"
    names = ["Playtop Surfacing Ltd", "Playtop Ltd", "Playtop Holdings Ltd", "Elan Lifts Ltd"]
    clusters = dedupe(table("company|address", *(f"{name}|{office}" for name in names))).clusters
    assert clusters.tolist() == [0, 0, 2, 3]


def test_an_address_and_a_phone_settle_a_changed_word():
    rows = [
        "Little Learners Daycare|5923 W 63rd Street|773 581 5541",
        "Little Learners Academy|5923 West 63rd St|(773) 581-5541",
        "Little Learners East|5923 W 63rd Street|773 581 5541",
        "Kidz Colony|6287 Archer Avenue|773 767 8522",
    ]
    assert dedupe(table("company|address|phone", *rows)).clusters.tolist() == [0, 0, 2, 3]


def test_a_registration_number_has_the_last_word():
    rows = [
        "Playtop Ltd|01914758",
        "Playtop Ltd|03208161",
        "Elan Ltd|07201292",
        "Alamac Ltd|6723216",
    ]
    assert dedupe(table("company|company_number", *rows)).clusters.is_unique


def test_recipients_of_one_name_are_parted_by_their_birth_dates():
    rows = ["Zhang Wei|1961-04-09|20.50", "Zhang Wei|1988-11-23|7.25", "Li Na|1970-01-05|9.10"]
    assert dedupe(table("recipient|born|amount", *rows)).clusters.is_unique


def test_one_name_in_two_towns_is_not_linked():
    header, both = "name|address|postcode", "Orchard Surgery|Penstone Park, Lancing|BN15 9AG"
    left = table(header, "High Street Surgery|1 High Street, Epping|CM16 4DA", both)
    right = table(header, "High Street Surgery|100 High Street, Dover|CT16 1EQ", both)
    assert link(left, right).pairs["left_id"].astype(str).tolist() == ["1"]


def test_two_bodies_payees_are_linked_whatever_each_calls_the_expense():
    left = table("supplier|expense", *(f"{name}|Drugs and dressings" for name in OTHERS))
    right = table("supplier|expense", *(f"{name.upper()}|Fixed plant" for name in OTHERS))
    pairs = link(left, right).pairs
    assert (len(pairs), pairs["left_id"].equals(pairs["right_id"])) == (4, True)


def test_a_name_with_no_legal_form_does_not_part_equal_ones():
    names = ["Harbor Power Ltd", "Harbor Power", "HARBOR POWER LTD", "Harbor Power PLC", *OTHERS]
    clusters = dedupe(pd.DataFrame({"supplier": names})).clusters.tolist()
    assert clusters[0] == clusters[2] != clusters[3]


def test_payments_are_grouped_by_payee_and_not_by_type():
    payees = [f"NHS {town} CCG" for town in ("Harbor", "Alder", "Cinder", "Brack", "Dunmore")]
    rows = [
        f"{payee}|Grant for services of type {'ABCDEFG'[n % 7]}|2021-03-{n + 1:02}|{n * 91}.50"
        for n, payee in enumerate(payees * 5)
    ]
    clusters = dedupe(table("Supplier|Expense type|Date|Amount", *rows)).clusters
    assert clusters.tolist() == [*range(5)] * 5


PAYEES = {
    "HMRC": ["hmrc", "H.M.R.C."],
    "Harbor Care Ltd": ["HARBOR CARE LIMITED", "Harbor Care Ltd."],
    "Harbor Care PLC": [],
    "East Alder Hospital Trust": [],
    "North East Alder Hospital Trust": [],
    "P M Quill": [],
    "V M Quill": [],
    "Drive Surgery": [],
    "Grove Surgery": [],
}


def payments(header):
    """Each payee is paid often, mostly from one budget, whose name looks like a person's."""
    budgets = ["Mary Ward", "Victoria Wing", "George Unit", "Alice House"]
    rows = [
        f"{budgets[(n if turn % 4 else turn) % 4]}|{name}|2021-03-{turn + 1:02}|{n}{turn}.50|{n}"
        for n, (usual, others) in enumerate(PAYEES.items())
        for turn, name in enumerate([usual] * 12 + others)
    ]
    return table(f"Budget|{header}|Date|Amount|truth", *rows)


@pytest.mark.parametrize("header", ["Supplier", "Vendor Name 2", "MCH.Merchant Name", "payee_name"])
def test_payments_have_one_cluster_for_each_payee(header):
    frame = payments(header)
    truth = frame.pop("truth").astype(int).tolist()
    found = dedupe(frame)
    assert found.clusters.factorize()[0].tolist() == truth
    assert dedupe(frame, plan=found.plan).clusters.equals(found.clusters)


@pytest.mark.parametrize("header", ["Company", "Name", "firms"])
def test_equal_names_are_one_thing_if_nothing_else_is_known(invent, header):
    frame = payments(header)
    others = [f"{name} Trading Ltd" for name in invent.people(900)["last_name"].unique()]
    clusters = dedupe(pd.DataFrame({header: [*frame[header], *others]})).clusters
    assert clusters.factorize()[0].tolist()[: len(frame)] == frame["truth"].astype(int).tolist()


@pytest.mark.parametrize("hidden", ["REDACTED - Personal Data", "Staff expense, name withheld", ""])
def test_a_hidden_payee_is_nobody_elses_payment(hidden):
    frame = payments("Supplier").drop(columns="truth").assign(Postcode="AB1 2CD")
    unnamed = frame[:3].assign(Supplier=hidden)
    clusters = dedupe(pd.concat([frame, unnamed], ignore_index=True)).clusters
    assert not clusters.duplicated(keep=False).iloc[-3:].any()


def test_payees_of_one_name_at_two_addresses_are_left_to_a_person():
    homes = ["12 Oak Road, Harbor", "12 Oak Road, Harbor", "907 Quay Lane, Dunmore"]
    rows = [f"Village Hall|{home}|{n}.50" for n, home in enumerate(homes)]
    assert dedupe(table("Recipient|Address|Amount", *rows)).clusters.tolist() == [0, 0, 2]
