import runpy
from pathlib import Path

from dqmill import read

ROSTER = "Badge,Officer,Hired\n0042,Alice Testwood,2011-03-25\n0057,Robert Mockford,2015-09-01\n"
PAYROLL = "Name,Year,Salary\nBob Mockford,2023,58950.50\nErin Fakeley,2023,44100.00\n"
OWN = """\
from dqmill import data, read, write
from dqmill.match import resolve

if __name__ == "__main__":
    staff = read(data("raw/staff.csv"))  # Mine
    people = resolve({"staff": staff}, id="Badge", ledger=data("ledger/person.csv"))
    write(people.ids, data("match/people.csv"))
"""


def run(*scripts):
    for script in scripts:
        runpy.run_path(f"{script}.py", run_name="__main__")


def test_it_says_where_there_are_people_and_links_them_when_asked(add, dq, snapshot):
    add(table="roster", roster=ROSTER)
    assert "dq add --table roster --entity person" in add.result.stderr
    add("--entity", "person", table="roster")
    add("--entity", "person", table="payroll", payroll=PAYROLL)
    before = snapshot()
    add("--entity", "person", table="payroll")
    assert snapshot() == before and not dq("graph").stderr
    run(
        "clean/roster",
        "clean/payroll",
        "match/person",
        "fuse/roster",
        "fuse/payroll",
        "fuse/person",
    )
    roster, payroll = (read(f"data/fuse/{name}.csv")["person_id"] for name in ("roster", "payroll"))
    assert roster[1] == payroll[0] and len(read("data/fuse/person.csv")) == 3


def test_a_script_of_ones_own_gains_the_table_and_loses_nothing(add, dq, file):
    file("data/raw/staff.csv", ROSTER), file("match/people.py", OWN)
    add("--entity", "person", table="payroll", payroll=PAYROLL)
    assert "# Mine" in Path("match/people.py").read_text() and not dq("graph").stderr
    run("clean/payroll", "match/people")
    ids = read("data/match/people.csv").set_index("id")["entity_id"]
    bob, erin = ids.filter(like="payroll:").index
    assert ids["0057"] == ids[bob] != ids[erin]
    header, *rows = PAYROLL.splitlines(keepends=True)
    Path("data/raw/payroll/payroll.csv").write_text("".join([header, *rows[::-1]]))
    run("clean/payroll", "match/people")
    assert read("data/match/people.csv").set_index("id")["entity_id"].to_dict() == ids.to_dict()


def test_a_family_keeps_its_ids_when_a_file_comes_back_in_another_order(add):
    def ids():
        run("clean/pay", "match/person", "fuse/pay")
        return read("data/fuse/pay.csv").set_index(["name", "year"])["person_id"].to_dict()

    given = enumerate(["Alice", "Bernard", "Cynthia", "Dmitri", "Elias", "Fiona"], 1)
    rows = [
        f"{name} Testwood,{2010 + n},{500 + n}\n" for years, name in given for n in range(years)
    ]
    add("--entity", "person", table="pay", pay="".join(["Name,Year,Salary\n", *rows]))
    before = ids()
    Path("data/raw/pay/pay.csv").write_text("".join(["Name,Year,Salary\n", *rows[::-1]]))
    assert ids() == before and len(set(before.values())) == 6
