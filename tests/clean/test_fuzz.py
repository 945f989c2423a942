"""Any text gives a well-formed value or a refusal. Set FUZZ_EXAMPLES for a longer run."""

import os
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

import pandas as pd
from dqmill import clean
from hypothesis import given, settings
from hypothesis import strategies as st

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 40)), derandomize=True, deadline=None
)


def texts(words):
    pieces = st.sampled_from([*words.split(), *"     ,.-/"]) | st.characters(codec="utf-8")
    common = st.sampled_from([*words.split(), *"   ,.-"])
    return st.lists(st.one_of(common, common, common, pieces), max_size=9).map("".join)


DATES = texts(
    "2017 2011 12 06 30 31 00 1 24:00 14:05 t z + pm h mar märz fri de 1er q1 h2 ended year"
)
AMOUNTS = texts("1 0 234 50 999999999 $ £ kr usd cr ( ) e+05 e-07 k ' /hr pa · < >")
NAMES = texts('Ann BO DUPONT de Jr 3rd the J ( ) " Mrs PC NMN MP née __ İ Ltd SpA')


@fuzz
@given(st.lists(DATES, max_size=3), st.sampled_from([None, "DMY", "YMD"]))
def test_dates_are_real_days_and_read_as_themselves(values, order):
    with suppress(clean.RefusedValues):
        for moment in clean.parse_datetimes(values, order, errors="blank").dropna():
            date.fromisoformat(f"{moment[:10]}-01-01"[:10])
            assert clean.parse_datetimes([moment], "DMY")[0] == moment


@fuzz
@given(DATES)
def test_times_and_periods_are_well_formed(text):
    for time in clean.parse_times([text], errors="blank").dropna():
        assert re.match(r"([01]\d|2[0-4]):[0-5]\d", time)
    period = clean.find_period(text)
    assert period is None or period.start <= period.end


@fuzz
@given(st.lists(AMOUNTS, max_size=3), st.sampled_from([".", ","]))
def test_an_amount_does_not_depend_on_its_neighbours(values, mark):
    with suppress(clean.RefusedValues):
        clean.parse_salaries(values, errors="blank")
    with suppress(clean.RefusedValues):
        amounts = clean.parse_money(values, mark, errors="blank")
        for value, amount in zip(values, amounts, strict=True):
            alone = clean.parse_money([value], mark, errors="blank")[0]
            assert amount == alone if isinstance(amount, Decimal) else pd.isna(alone)


@fuzz
@given(NAMES, st.sampled_from(["first last", "last first"]))
def test_names_have_a_part_and_organisations_a_key(text, order):
    name = clean.parse_name(text, order)
    assert name is None or name.first_name or name.last_name
    firm = clean.parse_organisations([text], errors="blank").loc[0]
    assert pd.isna(firm["organisation"]) or firm["organisation_key"].strip()


@fuzz
@given(st.lists(NAMES, max_size=4))
def test_a_draft_covers_its_column(values):
    frame = clean.tidy_text(pd.DataFrame({"a": pd.Series(values, dtype="str")}))
    draft = clean.suggest_corrections(frame["a"])
    table = dict(zip(draft["value"], draft["standard"], strict=True))
    assert set(clean.correct(frame, table, "a")["a"].dropna()) == set(table.values())
