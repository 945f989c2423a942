"""No password or token reaches a message, the JSON or the store."""

import json
from pathlib import Path

import pytest
from dqmill.core.redaction import without_secrets

WORD = "hunter2-hunter2"


def shown(*results):
    stored = Path(".dq/results.sqlite")
    return "".join(r.output for r in results) + (stored.read_text("latin-1") if stored.exists() else "")  # fmt: skip


def test_what_a_rule_is_given_prints_and_raises(checks, dq, monkeypatch):
    monkeypatch.setenv("PORTAL_TOKEN", "from-the-environment")
    Path("word").write_text(WORD)
    checks("""
    WORD = open("word").read()
    URL = f"postgresql://ann:{WORD}@127.0.0.1/books"
    class Pay(DataCheck):
        rules_params = {"rule_a": {"url": URL, "db_password": WORD, "more": {"api_key": WORD}}}
        check_config = classmethod(lambda cls: {"token": WORD})
        def rule_a(self, url, db_password, more):
            print(url, os.environ["PORTAL_TOKEN"])
            raise OSError(f"no way into dbname=books password={db_password} for ann")
    class Each(GroupDataSuite):
        group = classmethod(lambda cls: [URL])
        group_checks = classmethod(lambda cls: [Pay])
    """)
    text = shown(dq("rules"), dq("rules", "--json"), dq("runs", "1"))
    assert "postgresql://ann:***@127.0.0.1/books" in text and "password=*** for ann" in text
    assert WORD not in text and "from-the-environment" not in text


@pytest.mark.parametrize(
    "url",
    [
        f"mysql://ann:{WORD}@127.0.0.1/books?table=t",
        f"jdbc:sqlserver://127.0.0.1;password={WORD}",
        f"postgresql://ann:a/{WORD}@127.0.0.1/books?table=t",
    ],
)
def test_a_url_that_cannot_be_used(dq, url):
    refused = [dq("check", url, "--json"), dq("history", url, "--date-column", "day")]
    refused.append(dq("runs", "--store", url))
    assert [result.exit_code for result in refused] == [2, 2, 2]
    assert WORD not in shown(*refused, dq("silence", url, "--for", "1h"), dq("runs"))


@pytest.mark.parametrize("shape", [[f"https://127.0.0.1/{WORD}"], {"url": [WORD]}])
def test_a_webhook_of_the_wrong_shape(checks, dq, shape):
    checks("class Pay(DataCheck):\n    def rule_a(self): pass\n")
    Path("dq_config.json").write_text(json.dumps({"webhook": shape}))
    result = dq("rules")
    assert result.exit_code == 2 and WORD not in result.output


@pytest.mark.parametrize(
    "text", ["http://127.0.0.1:8080/ann@example.org", "secretary=Ann", "max_tokens=5", "a: b@c"]
)
def test_ordinary_text_stays(text):
    assert without_secrets(text) == text
