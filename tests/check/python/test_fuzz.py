"""Cron lines, lengths of time and URLs: any text gives a sound value or a DqError."""

from contextlib import suppress
from datetime import datetime, timedelta
from urllib.parse import quote

import pytest
from dqmill import DqError
from dqmill.check import Store
from dqmill.check.engines import Remote
from dqmill.check.python.schedule import trigger
from dqmill.core.redaction import without_secrets
from dqmill.store import runs
from dqmill.store.silences import duration_from
from hypothesis import example, given
from hypothesis import strategies as st


def joined(*pieces, most=5):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=most).map("".join)


FIELD = st.just("*") | joined(*"*/-,0157", "31", "9" * 12, "mon", "sun", "jan", "last", "²")


@given(st.lists(FIELD, min_size=5, max_size=6).map(" ".join))
@example("0 0 * * 0-999999999999")
def test_any_cron_line(line):
    with suppress(DqError):
        now = datetime.now().astimezone()
        assert trigger(line).get_next_fire_time(None, now) >= now


@given(st.integers(0, 7), st.integers(0, 7), st.integers(1, 3))
def test_weekdays_are_numbered_as_in_cron(first, last, step):
    first, last = sorted([first, last])
    when, due, days = trigger(f"0 12 * * {first}-{last}/{step}"), datetime.now().astimezone(), set()
    for _ in range(7):
        due = when.get_next_fire_time(None, due + timedelta(hours=1))
        days.add(due.isoweekday() % 7)
    assert days == {day % 7 for day in range(first, last + 1, step)}


@given(joined(*"019.- mhdwT:+Z٣", "99999", "0001-01-01", "9999-12-31", "days", "23:59", most=6))
def test_any_time_or_length_of_time(text):
    with suppress(DqError):
        assert duration_from(text) >= timedelta(0)
    with suppress(DqError):
        assert runs.overview(Store("absent.sqlite"), text, 1)["runs"] == []


@pytest.mark.parametrize("spelled", [str, lambda text: quote(text, safe="")])
@given(joined(*"@/?#:&=%;1[]", "pw"), joined(*"@/?#:&=%;1[]", "pw"))
def test_no_part_of_a_password_is_in_a_name(spelled, start, end):
    url = f"postgresql://ann:{spelled(f'{start}SECRET{end}')}@127.0.0.1/db?table=t"
    assert "SECRET" not in Remote(url).name
    assert spelled is str or "SECRET" not in without_secrets(url)
