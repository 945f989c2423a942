"""A respelt pattern matches what RE2 matches, in Python's engine and in PostgreSQL's."""

import re

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from dqmill import DqError
from dqmill.warehouses.regex import POSTGRES, Flavour, respelt
from hypothesis import example, given
from hypothesis import strategies as st

PYTHON = Flavour(r"\Z", r"\U{:08x}", has_categories=False)
TEXTS = ["", "\n", "a\n", "a\nb", "ab", "aab", "a{", "a b", "a-b", "{2}", "a{,2}", *"aAbBkKsSéÉßσςΣ_-]^\\.12 \t\v\u212a"]  # fmt: skip
MEMBERS = [*"abKkésσ-^]. 1", "a-k", "A-Z", r"\d", r"\D", r"\w", r"\W", r"\s", r"\S", r"\]", r"\-", r"\x41", r"\101", r"\n", r"\\"]  # fmt: skip
CLASSES = st.builds("[{}{}]".format, st.sampled_from(["", "^"]), st.lists(st.sampled_from(MEMBERS), min_size=1, max_size=3).map("".join))  # fmt: skip
ATOMS = CLASSES | st.sampled_from([*MEMBERS, *"${}", r"\A", r"\z", r"\Qa.\E", r"\.", "(?i)", "(?m)"])  # fmt: skip
FORMS = ["{}{}", "{}|{}", "({})", "{}*", "{}+?", "{}?", "{}{{2}}", "{}{{0,1}}", "(?i:{})", "(?s:{})", "(?m:{})", "(?P<n>{})", "^(?:{})$"]  # fmt: skip
PATTERNS = st.recursive(
    ATOMS, lambda part: st.builds(str.format, st.sampled_from(FORMS), part, part), max_leaves=6
)


def agrees(pattern, flavour, matches):
    try:
        wanted = pc.match_substring_regex(pa.array(TEXTS), pattern).to_pylist()
        own = respelt(pattern, flavour)
    except (pa.ArrowInvalid, DqError):
        return
    found = matches(own)
    assert found is None or found == wanted, own


@given(PATTERNS)
@example("(?i)σ")
@example("(?i)[^k]")
@example(r"(?i)\W")
def test_in_python(pattern):
    def matches(own):
        try:
            return [bool(re.search(own, text)) for text in TEXTS]
        except re.error:
            return None

    agrees(pattern, PYTHON, matches)


@pytest.mark.slow
@pytest.mark.xdist_group("postgres")
def test_in_postgres(postgres):
    import psycopg

    def matches(own):
        try:
            return [row[0] for row in connection.execute("SELECT unnest(%s::text[]) ~ %s", [TEXTS, own])]  # fmt: skip
        except psycopg.errors.InvalidRegularExpression:
            # It refuses to repeat an anchor, which gives the rule an error and no verdict.
            assert re.search(r"(?:[$^]|\\[Az]|\(\?[im]\)|[*+?}])[*+?{]", pattern_seen[-1]), own

    pattern_seen = []

    @given(PATTERNS)
    def each(pattern):
        pattern_seen.append(pattern)
        agrees(pattern, POSTGRES, matches)

    with postgres.connect() as connection:
        each()
