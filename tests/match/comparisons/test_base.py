from pathlib import Path

import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import dedupe, link
from dqmill.match.comparisons.base import KINDS, Comparison, Level

CONTRIBUTING = Path(__file__).parents[3] / "CONTRIBUTING.md"


@pytest.fixture
def new_kind():
    """The class that CONTRIBUTING.md shows."""
    section = CONTRIBUTING.read_text(encoding="utf-8").partition("## Adding a comparison")[2]
    exec(section.partition("```python")[2].partition("```")[0], {})
    yield
    del KINDS["colour"]


@pytest.fixture
def cars(rosters):
    """Each person has a colour, and the right table has every other one in another shade."""

    def paint(number, shade):
        return "#" + "".join(digit + ("0" if number % 2 else shade) for digit in f"{number:03x}")

    return [
        frame.assign(paint=[paint(number, shade) for number in frame.index])
        for frame, shade in zip(rosters, "0f", strict=True)
    ]


def test_one_class_adds_a_kind(new_kind, cars, tmp_path):
    matches = link(*cars)
    assert matches.plan.kinds["paint"] == matches.plan.right_kinds["paint"] == "colour"
    assert "paint (colour)" in matches.settings
    assert ["paint"] in matches.plan.keys
    weights = matches.plan.weights["paint"]
    assert list(weights) == ["same", "another shade", "different"]
    assert weights["another shade"] > 5
    parts = matches.explain(250, 250).set_index("field")["part"]
    assert parts["paint"] > 5
    assert matches.explain(250, 450).set_index("field")["part"]["paint"] < 0

    matches.plan.save(tmp_path / "plan.yml")
    assert link(*cars, plan=tmp_path / "plan.yml").pairs.equals(matches.pairs)


def test_a_new_kind_can_be_stated(new_kind):
    frame = pd.DataFrame({"paint": ["red", "rod", "blue"]})
    assert "another shade" in dedupe(frame, kinds={"paint": "colour"}).plan.weights["paint"]


def test_a_kind_without_a_class_is_refused():
    with pytest.raises(DqError, match="kind"):
        dedupe(pd.DataFrame({"paint": ["red", "rod"]}), kinds={"paint": "colour"})


def test_levels_must_run_from_same_to_different():
    with pytest.raises(TypeError, match="from SAME to DIFFERENT"):

        class Backwards(Comparison):
            DIFFERENT = Level("different", 0.1, 0.9)
            SAME = Level("same", 0.9, 0.1)
