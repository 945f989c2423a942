"""Whatever a catalogue, a config or a schema holds, a command works or says why it cannot."""

import json
import os
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from dqmill import DqError
from dqmill.core.redaction import redact
from dqmill.portal.settings import DEFAULTS, Settings
from dqmill.portal.sources import load_listings, sources_in
from dqmill.project import Project
from dqmill.score import score_files
from hypothesis import given, settings
from hypothesis import strategies as st

EXAMPLES = settings(max_examples=int(os.environ.get("DQ_FUZZ_EXAMPLES", 25)))
ODD_TEXTS = [
    *(
        "",
        " ",
        "all",
        "=1",
        "'",
        '"',
        "a,b;c",
        "a\r\nb",
        "\0",
        "\x01\x02\x03",
        "\ud800",
        "<html>",
        "é",
    ),
    *(
        "2020",
        "0000-01-01",
        "2020-13-01",
        "2020-W01-1",
        "2020-01-02 x",
        "R/P1D",
        "..",
        "/",
        "x" * 300,
    ),
    *(
        "http://[",
        "http://a.test:99999/",
        "http://a.test/\n.csv",
        "http://a.test/a.csv",
        "//a",
        "csv",
    ),
]
TEXTS = st.sampled_from(ODD_TEXTS) | st.text(max_size=6)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


@st.composite
def damaged(draw, whole):
    """A sound document with a few of its parts replaced."""
    holder = [json.loads(json.dumps(whole))]
    for _ in range(draw(st.integers(1, 3))):
        *path, last = draw(st.sampled_from(list(places_in(holder))[:0:-1]))
        parent = holder
        for key in path:
            parent = parent[key]
        parent[last] = draw(TEXTS | JSON)
    return holder[0]


FILE = "http://a.test/a.csv"
ORGANIZATION = {"name": "o", "title": "O", "extras": [{"key": "category", "value": "x"}]}
RESOURCE = {"id": "r", "name": "N", "url": FILE, "format": "CSV", "created": "2020-01-02"}
DATASET = {"id": "d", "title": "T", "organization": ORGANIZATION, "resources": [RESOURCE]}
VIEW = {"id": "abcd-1234", "name": "N", "attribution": "A", "createdAt": "2020-01-02"}
ENTRY = {"identifier": "i", "title": "T", "issued": "2020", "publisher": {"name": "P"}}
REPLIES = {
    "ckan": {
        "/api/3/action/package_search": {
            "success": True,
            "result": {"count": 1, "results": [DATASET]},
        },
        "/api/3/action/organization_list": {"success": True, "result": [ORGANIZATION]},
    },
    "socrata": {
        "/api/catalog/v1": {
            "resultSetSize": 1,
            "results": [{"resource": VIEW, "metadata": {"domain": "a.test"}}],
        }
    },
    "datajson": {
        "/data.json": {
            "dataset": [{**ENTRY, "distribution": [{"downloadURL": FILE, "mediaType": "text/csv"}]}]
        }
    },
}


@pytest.mark.parametrize("kind", REPLIES)
@EXAMPLES
@given(data=st.data())
def test_a_harvest_is_refused_or_gives_tables_that_a_run_accepts(dq, server, kind, data):
    """The addresses that are listed are never requested."""
    replies = data.draw(damaged(list(REPLIES[kind].values())))
    for path, reply in zip(
        REPLIES[kind], replies if isinstance(replies, list) else [], strict=False
    ):
        server.add(path, json.dumps(reply).encode())
    with TemporaryDirectory() as folder, chdir(folder):
        status = dq("generate", kind, server.url).exit_code
        assert status in (0, 2)
        if status == 0:
            project = Settings(Project.find())
            listed, publishers = load_listings(project)
            sources = sources_in(listed, project, None) if listed.rows else []
            known = {row["id"] for row in publishers.rows}
            assert all(source.row["publisher_id"] in known for source in sources)
            assert dq("generate", kind, server.url).stdout.endswith("0 new, 0 gone.\n")


def nested(flat):
    config = {}
    for key, value in flat.items():
        *path, last = key.split(".")
        section = config
        for name in path:
            section = section.setdefault(name, {})
        section[last] = value
    return config


# Left out are the keys that name a command to run, a place to write or an address to ask.
HARMLESS = {
    k: v for k, v in DEFAULTS.items() if not k.endswith(("task", "_dir", "_file", ".schema"))
}


@EXAMPLES
@given(damaged(nested(HARMLESS | {"fetch": {"timeout": 1, "per_host": 1}})))
def test_a_config_runs_or_is_refused(portal, config):
    portal.list({"data": b"id,name\n1,Ada\n", "period_id": "May 2019"})
    Path("dq_config.json").write_text(json.dumps(config))
    assert portal.dq("run").exit_code in (0, 2)


FIELDS = [
    {"name": "id", "type": "integer", "constraints": {"required": False, "minimum": 0}},
    {"name": "day", "type": "date", "format": "fmt:DD/MM/YYYY"},
    {"name": "paid", "type": "number", "format": "currency", "constraints": {"enum": ["1"]}},
]


@EXAMPLES
@given(
    damaged({"fields": FIELDS, "primaryKey": ["id"], "missingValues": [""]}).filter(
        lambda s: isinstance(s, dict)
    )
)
def test_a_schema_gives_a_score_or_is_refused(schema):
    Path("a.csv").write_text("id,day,paid\n1,31/01/2020,£1\nx,y,z\n")
    with suppress(DqError):
        assert 0 <= score_files("a.csv", schema=schema)["score"][0] <= 100


@given(
    st.text("ab/:@?&=# ", max_size=12),
    st.sampled_from(["token", "api_key", "X-Amz-Signature", "jwt"]),
)
def test_a_secret_parameter_is_hidden_whatever_stands_before_it(before, name):
    hidden = redact(f"http://a.test/{before}?n=1&{name}=hunter2")
    assert "hunter2" not in hidden
    assert redact(hidden) == hidden
