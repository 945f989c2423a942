"""Two clones deliver, correct, judge, release and merge at random, and every promise holds."""

import csv
import io
import json
import os
import random

import pytest
from dqmill.match import Mention, Verdict, read_ledger, read_verdicts, record_verdicts

from projects import script

pytestmark = pytest.mark.slow

PERSON = script(
    """
    rows = stack(data("raw/*.csv")).pipe(correct, data("hand/names.csv"), "name", errors="keep")
    ids = assign_ids(dedupe(rows, id="uid").clusters, data("ledger/person.csv"))
    people = rows.assign(person_id=rows["uid"].map(ids))
    write(arrange(people, "person", drop=["born", "street"]), data("fuse/person.csv"))
    """,
    imports="from dqmill import write\nfrom dqmill.clean import correct\n"
    "from dqmill.fuse import arrange, stack\nfrom dqmill.match import assign_ids, dedupe",
)
SCHEMA = """
files: {fuse/person.csv: {schema: person}}
schemas:
  person: {columns: [{name: uid, unique: true, no_na: true}, {name: name}, {name: person_id}]}
"""
GIVEN = [
    "Ada",
    "Boris",
    "Cyrus",
    "Dinah",
    "Edgar",
    "Flora",
    "Gwen",
    "Hugo",
    "Irma",
    "Jasper",
    "Karin",
    "Lionel",
    "Mona",
    "Nigel",
]
FAMILY = [
    "Quill",
    "Marsh",
    "Dunmore",
    "Farrow",
    "Winslow",
    "Tennant",
    "Oakes",
    "Pruitt",
    "Rudge",
    "Sable",
    "Upton",
    "Vance",
]


class Team:
    def __init__(self, seed, dq, shell):
        self.random, self.dq, self.shell = random.Random(seed), dq, shell
        self.names = self.random.sample([f"{a} {b}" for a in GIVEN for b in FAMILY], 80)
        # What is true: each record's person, and each name's right spelling once corrected.
        self.person_of, self.corrected, self.parted = {}, {}, []
        self.cells, self.secrets, self.releases = {}, [], {}

    def run(self, line, expect=0):
        return self.shell("sh", "-ec", line, expect=expect)

    def succeed(self, *arguments, **options):
        result = self.dq(*arguments, **options)
        assert result.exit_code == 0, result.output
        return result

    def deliver(self, count=2):
        rows = []
        for _ in range(count):
            name, number = self.names.pop(), len(self.person_of)
            born = f"19{self.random.randrange(40, 99)}-{self.random.randrange(1, 13):02}-{13 + number % 15}"
            self.secrets += [born, street := f"{101 + 37 * number} Hidden Lane"]
            self.person_of[f"u{number}"] = name
            self.cells[f"u{number}"] = {"name": name, "born": born, "street": street}
            rows.append(f"u{number},{name},{born},{street}\n")
        with open(f"data/raw/{len(self.person_of)}.csv", "w") as file:
            file.writelines(["uid,name,born,street\n", *rows])
        self.succeed("track")

    def own_records(self):
        return [row for row in self.built() if self.person_of[row["uid"]] not in self.corrected]

    def correct(self):
        name = self.random.choice(self.own_records())["name"]
        self.corrected[name] = f"{name}e"
        with open("data/hand/names.csv", "a") as file:
            file.write(f"{name},{name}e\n")

    def judge(self):
        pair = [row["uid"] for row in self.random.sample(self.built(), 2)]
        self.parted.append(sorted(pair))
        if self.random.random() < 0.7:
            record_verdicts(
                [Verdict(*(Mention.of(uid, "", self.cells[uid]) for uid in pair), "different")], "A"
            )
            return
        with open("data/hand/verdicts.csv", "a") as file:
            file.write(f"{pair[0]},{pair[1]},different\n")

    def built(self):
        with open("data/fuse/person.csv") as file:
            return list(csv.DictReader(file))

    def work(self, releases):
        for action in self.random.sample([self.deliver, self.correct, self.judge], 2):
            action()
        self.run("make; git add .; git commit -m Work")
        if releases:
            message = f"Release {len(self.releases)}"
            if "Nothing to release" not in self.succeed("commit", "-m", message).stdout:
                self.releases[message] = self.succeed("show", "person").stdout
        self.run("dvc push --all-commits")

    def pull(self):
        how = self.random.choice(["--rebase", "--no-rebase --no-edit"])
        if self.run(f"git pull {how}", expect=None).returncode:
            conflicts = self.run("git diff --name-only --diff-filter=U").stdout.split()
            assert conflicts
            assert all(path.startswith("data/release/") for path in conflicts), conflicts
            self.succeed("merge")
        else:
            self.run("dvc pull; make; git add .; git commit --allow-empty -m Build")
        self.run("dvc push --all-commits; git push")


@pytest.mark.parametrize("seed", [1, 2])
def test_nothing_is_lost_or_leaked_and_ids_hold(seed, tmp_path, dq, shell, file, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    team, clones = Team(seed, dq, shell), [tmp_path / "ann", tmp_path / "ben"]
    dq("init", "--folder_path", "ann")
    os.chdir("ann")
    file("fuse/person.py", PERSON)
    file("data/datavalid.yml", SCHEMA)
    file("data/hand/names.csv", "value,standard\n")
    file("data/hand/verdicts.csv", "left_id,right_id,verdict\n")
    team.run(f"git init -b main; dvc remote modify store url {tmp_path}/store")
    team.deliver(12)
    team.run(
        "make; git add .; git commit -m Start; dq commit -m Start; dvc push;"
        "git clone --bare . ../hub; git remote add origin ../hub; git push -u origin main;"
        "git clone ../hub ../ben; cd ../ben; dvc pull; make"
    )
    for both_release in team.random.sample([True, False], 2):
        for clone in team.random.sample(clones, 2):
            os.chdir(clone)
            team.work(both_release or clone == clones[0])
        for clone in [*team.random.sample(clones, 2), *clones]:
            os.chdir(clone)
            if team.run("git push", expect=None).returncode:
                team.pull()

    team.run("git clone ../hub ../fresh; cd ../fresh; dvc pull; make")
    built = [(clone / "data/fuse/person.csv").read_bytes() for clone in clones]
    os.chdir(tmp_path / "fresh")
    assert built == [(tmp_path / "fresh/data/fuse/person.csv").read_bytes()] * 2
    now = {row["uid"]: row for row in team.built()}
    spelt = {uid: team.corrected.get(name, name) for uid, name in team.person_of.items()}
    assert {uid: row["name"] for uid, row in now.items()} == spelt
    assert len({row["person_id"] for row in now.values()}) == len(now)
    assert sorted(sorted([one.left.id, one.right.id]) for one in read_verdicts()) == sorted(
        team.parted
    )

    log = {one["message"]: one["commit"] for one in json.loads(dq("log", "--json").stdout)}
    ledger = read_ledger("data/ledger/person.csv")
    for message, table in team.releases.items():
        assert team.succeed("show", f"person@{log[message]}").stdout == table
        for row in csv.DictReader(io.StringIO(table)):
            assert (
                row["person_id"]
                == ledger.successor(row["person_id"])
                == now[row["uid"]]["person_id"]
            )
    history = team.run("git log --all --patch --text").stdout
    assert not [secret for secret in team.secrets if secret in history]
