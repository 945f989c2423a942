"""The script analyser, the config and globs, on input that nobody chose."""

import ast
import json
import os
import random
from pathlib import Path

import pytest
from dqmill import DqError, expand
from dqmill.core import BUILD_AND_CHECK_KEYS
from dqmill.core.globs import matches
from hypothesis import assume, given, settings
from hypothesis import strategies as st

ROUNDS = int(os.environ.get("DQ_TEST_FUZZ_ROUNDS", "1"))
CALL = 'data("raw/a.csv")'


def with_data_calls(source, chance):
    """Real Python, with `data()` in place of one expression in twenty."""
    tree = ast.parse(source)
    for node in list(ast.walk(tree)):
        for field, value in ast.iter_fields(node):
            if isinstance(node, ast.pattern | ast.JoinedStr):
                continue
            for at, child in enumerate(value if isinstance(value, list) else [value]):
                loaded = isinstance(getattr(child, "ctx", ast.Load()), ast.Load)
                if isinstance(child, ast.expr) and loaded and chance.random() < 0.05:
                    call = ast.parse(CALL, mode="eval").body
                    value.__setitem__(at, call) if isinstance(value, list) else setattr(
                        node, field, call
                    )
    return (
        f"from dqmill import data\n{ast.unparse(tree)}\nif __name__ == '__main__':\n    globals()"
    )


@pytest.mark.parametrize("number", range(12 * ROUNDS))
def test_any_python_is_analysed_without_a_crash(project, dq, number):
    chance = random.Random(number)
    corpus = [
        f for f in sorted(Path(ast.__file__).parent.glob("*.py")) if f.stat().st_size < 30_000
    ]
    source = with_data_calls(chance.choice(corpus).read_bytes(), chance)
    cut = chance.randrange(len(source))
    project.write({"data/raw/a.csv": "", "clean/whole.py": source, "clean/cut.py": source[:cut]})
    result = dq("graph", "--json")
    assert result.exit_code == 0
    assert "clean/whole.py" in json.loads(result.stdout)


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=5)
    | st.sampled_from([".", "..", "x" * 300]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=30 * ROUNDS)
@given(config=st.dictionaries(st.sampled_from(BUILD_AND_CHECK_KEYS), JSON, max_size=2))
def test_any_config_is_taken_or_refused(project, dq, config):
    (project.root / "dq_config.json").write_text(json.dumps(config))
    result = dq("why")
    assert (result.exit_code, bool(result.stderr)) in ((0, False), (2, True))


NAMES = ["a.csv", "B.CSV", "x/a.csv", "x/y/b.tsv", "x/.hidden/a.csv", "~$a.csv", "[x]/a b.csv"]
PARTS = st.sampled_from(["*", "**", "*.csv", "?.*", "x", "y", "[ab].*", "[x]", "a*", "[", "*.TSV"])


@settings(max_examples=100 * ROUNDS)
@given(parts=st.lists(PARTS, min_size=1, max_size=4).filter(lambda parts: "*" in parts[-1]))
def test_scripts_and_the_graph_agree_on_what_a_glob_matches(tmp_path, parts):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    # A folder that exists as written, as `[x]` does, is never a pattern.
    assume(parts[0] != "[x]")
    pattern = "/".join(parts)
    try:
        found = sorted(map(str, expand(pattern)))
    except DqError:
        found = []
    assert found == sorted(name for name in NAMES if matches(pattern, name))
