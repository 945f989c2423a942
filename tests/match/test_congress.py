"""The congress example, built with `make` from the public files."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

REPOSITORY = Path(__file__).parents[2]
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("congress")]


@pytest.fixture(scope="module")
def built(public_data, shell, tmp_path_factory):
    project = tmp_path_factory.mktemp("examples") / "congress"
    made = shutil.ignore_patterns(".dq", "__pycache__", "data")
    shutil.copytree(REPOSITORY / "examples/congress", project, ignore=made)
    shutil.copytree(REPOSITORY / "examples/congress/data/hand", project / "data/hand")
    shutil.copy(REPOSITORY / "examples/congress/data/datavalid.yml", project / "data")
    shell("make", "-j2", f"TOOLS={REPOSITORY}/", f"SOURCE={public_data('congress')}", cwd=project)
    return lambda name: pd.read_csv(project / "data" / name, dtype=str)


def test_links_agree_with_the_published_ids(built):
    accuracy = built("score/link_accuracy.csv").set_index("source")
    assert len(accuracy) == 5
    assert float(accuracy.loc["all", "f1"]) >= 0.96


def test_relatives_and_namesakes_stay_apart(built):
    apparent = built("score/apparent_false_links.csv")
    sons_and_namesakes = ["H0AL07094", "H8CO06153", "H0IN05227", "H8MI13284", "H0GA02241"]
    assert not apparent["published_id"].isin(sons_and_namesakes).any()

    races = built("fuse/candidacy.csv").merge(built("fuse/person.csv"), on="person_id")
    hunters = races[(races["first_name"] == "Duncan") & (races["last_name"] == "Hunter")]
    years = hunters.groupby("birthday")["year"].agg(["min", "max"])
    assert years.loc["1948-05-31", "max"] < "2008" <= years.loc["1976-12-07", "min"]


def test_every_member_is_one_person_and_every_candidacy_has_one(built):
    people = built("fuse/person.csv")
    assert set(people["bioguide_id"].dropna()) == set(
        built("clean/legislators.csv")["published_id"]
    )
    assert built("fuse/candidacy.csv")["person_id"].isin(people["person_id"]).all()
