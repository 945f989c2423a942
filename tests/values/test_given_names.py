import pytest
from dqmill.values import are_two_names, short_forms


@pytest.mark.parametrize("pair", ["paul paula", "mario maria", "mark mary", "francis frances"])
def test_names_that_only_look_alike(pair):
    assert are_two_names(*pair.split())


@pytest.mark.parametrize("pair", ["stephen steven", "greg gregory", "allan allen", "john jonh"])
def test_spellings_of_one_name(pair):
    assert not are_two_names(*pair.split())


def test_short_forms_go_both_ways():
    assert {"bill", "wm"} <= short_forms()["william"] and "william" in short_forms()["wm"]
    assert "bill" not in short_forms()["robert"]
