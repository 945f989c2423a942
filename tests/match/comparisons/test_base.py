import pandas as pd
import pytest
from dqmill import DqError
from dqmill.match import dedupe, link
from dqmill.match.comparisons.base import KINDS, Comparison, Level, Sign


@pytest.fixture
def new_kind():
    class Colour(Comparison):
        kind = "colour"

        SAME = Level("same", 0.8, 0.001)
        SHADE = Level("another shade", 0.15, 0.01)
        DIFFERENT = Level("different", 0.05, 0.99)

        @classmethod
        def recognise(cls, column):
            return Sign.UNMISTAKABLE.where(column.share(r"#[0-9a-f]{6}") > 0.9)

        def grade(self, one, other):
            pairs = zip(self.values.texts(one), self.values.texts(other), strict=True)
            return self.first_level({self.SHADE: [a[::2] == b[::2] for a, b in pairs]})

    yield Colour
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
