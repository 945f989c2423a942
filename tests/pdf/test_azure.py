import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from dqmill.cli import pdf_scripts
from dqmill.pdf import PdfTable, azure, extras
from dqmill.pdf.azure import service as service_module

from pdf.pages import drawn, rows_in
from pdf.stand_in import KEY, StandIn, custom_reply

PAGES = [f"page {n}" for n in range(1, 6)]


def run(*options, document="log.pdf", model="labeled_11"):
    arguments = [document, "tables/log", "--model-id", model, *map(str, options)]
    return CliRunner().invoke(
        pdf_scripts.extract_tables_from_doc, arguments, catch_exceptions=False
    )


@pytest.fixture
def service(tmp_path, monkeypatch):
    if not extras.installed("azure"):
        pytest.skip("the azure extra is not installed")
    server = StandIn()
    server.waits = []
    monkeypatch.setattr(
        service_module,
        "time",
        SimpleNamespace(sleep=server.waits.append, monotonic=lambda: sum(server.waits)),
    )
    for name in ("FORM_RECOGNIZER_ENDPOINT", "FORM_RECOGNIZER_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    (tmp_path / ".env").write_text(
        f'FORM_RECOGNIZER_ENDPOINT={server.url}/\nFORM_RECOGNIZER_KEY="{KEY}"\n'
    )
    drawn(
        tmp_path / "log.pdf", *(lambda c, text=text: c.drawString(72, 700, text) for text in PAGES)
    )
    server.names = lambda: [row[0] for row in rows_in(tmp_path / "tables/log_charges.csv")[1:]]
    yield server
    server.shutdown()
    server.server_close()


def test_replies_of_a_model_that_was_trained_again_are_refused(service, tmp_path):
    assert [run().exit_code, run().exit_code] == [0, 0]
    service.model["createdDateTime"] = "2999-01-01T00:00:00Z"
    result = run()
    assert result.exit_code == 2 and "labeled_11 was trained again" in result.stderr
    (tmp_path / ".env").unlink()
    assert run().exit_code == 0 and service.billed == PAGES


def test_a_custom_model_from_a_url(service, tmp_path):
    service.files["/log.pdf?token=secret"] = (tmp_path / "log.pdf").read_bytes()
    result = run(
        "--batch-size",
        2,
        "-e",
        3,
        "--trim-selection-marks",
        document=f"{service.url}/log.pdf?token=secret",
    )
    assert rows_in(tmp_path / "tables/log_charges.csv") == [
        ["name", "bond", "held", "batch_index", "table_index", "source_page"],
        ["page 1", "", "", "1", "0", "1"],
        ["page 2", "", "", "1", "0", "2"],
        ["page 3", "", "yes", "2", "0", "3"],
    ]
    assert service.batches == [PAGES[:2], PAGES[2:3]]
    assert service.requests[0] == (
        "POST",
        "/documentintelligence/documentModels/labeled_11:analyze?api-version=2024-11-30",
    )
    assert rows_in(tmp_path / "tables/log_doubtful-cells.csv")[1] == [
        "1",
        "3",
        "3",
        "3",
        "yes",
        "0.4",
    ]
    stored = "".join(path.read_text() for path in (tmp_path / "build").rglob("*.json"))
    assert not any(secret in stored + result.output for secret in (KEY, "secret"))


def test_the_recorded_layout_reply(service, public_data, tmp_path):
    recorded = json.loads(public_data("azure-di/v4/form_sample_1.pdf.ocr.json").read_bytes())[
        "analyzeResult"
    ]
    service.reply = lambda texts: recorded
    tables = azure.extract("log.pdf", pages="4-5").tables
    assert all(isinstance(table, PdfTable) for table in tables)
    for table, sent in zip(tables, recorded["tables"], strict=True):
        rows = table.header + table.rows
        assert all(
            rows[cell["rowIndex"]][cell["columnIndex"]] == " ".join(cell["content"].split())
            for cell in sent["cells"]
        )
        assert table.pages == [3 + sent["boundingRegions"][0]["pageNumber"]]
    assert tables[1].columns[:2] == ["String", "Alphanumer ic"]
    for options, marked in (([], True), (["--trim-selection-marks"], False)):
        assert run("-e", 2, *options, model="prebuilt-layout").exit_code == 0
        assert (":selected:" in (tmp_path / "tables/log_table_01.csv").read_text()) == marked


def test_no_page_is_paid_for_twice_whatever_the_options(service):
    run("-e", 3, "--batch-size", 2)
    run("--batch-size", 4)
    assert service.names() == PAGES
    run("-e", 1)
    assert service.names() == PAGES[:1]
    assert service.billed == PAGES


@pytest.mark.parametrize(("method", "faults"), [("POST", [None, 500]), ("GET", [None, *[500] * 7])])
def test_resuming_keeps_earlier_rows_and_collects_the_batch_in_flight(service, method, faults):
    service.faults[method] = list(faults)
    result = run("--batch-size", 2)
    assert (result.exit_code, "answered 500" in result.stderr) == (2, True)
    assert run("--batch-size", 2).exit_code == 0
    assert service.names() == service.billed == PAGES


@pytest.mark.parametrize(
    ("fault", "message"),
    [("failed", "Trouble: It went wrong."), ("canceled", "canceled"), (404, "no longer has")],
)
def test_a_lost_analysis_is_named_and_sent_again_next_time(service, fault, message):
    service.faults["GET"] = [None, fault]
    stderr = run("--batch-size", 3).stderr
    assert "pages 4-5" in stderr and message in stderr
    run()
    assert service.names() == PAGES
    assert service.batches == [PAGES[:3], PAGES[3:], PAGES[3:]]


def test_pages_that_the_free_tier_leaves_unread_are_sent_again(service):
    service.page_limit = 2
    assert "left pages 3-5 unread" in run().stderr
    assert service.names() == service.billed == PAGES


def test_a_reply_without_pages_is_refused(service):
    service.page_limit = 0
    assert "returned 0 pages for the 5 sent" in run().stderr


def test_throttling_and_polling_follow_the_rules(service):
    service.faults = {"POST": [429, 429, 429], "GET": ["notStarted", "running", 429]}
    run()
    assert service.waits == [7, 7, 13, 3, 2, 2, 7]
    assert service.billed == PAGES


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("KEY", "wrong-key", "Check FORM_RECOGNIZER_KEY"),
        ("ENDPOINT", "ftp://127.0.0.1", "must start with https"),
    ],
)
def test_bad_settings(service, monkeypatch, name, value, message):
    monkeypatch.setenv(f"FORM_RECOGNIZER_{name}", value)
    result = run()
    assert (result.exit_code, message in result.stderr, value in result.stderr) == (2, True, False)


def test_missing_settings_are_named(service, tmp_path):
    (tmp_path / ".env").unlink()
    assert "Set FORM_RECOGNIZER_ENDPOINT and FORM_RECOGNIZER_KEY" in run().stderr


def test_a_missing_extra_gets_one_line(monkeypatch):
    monkeypatch.setitem(extras._MODULES, "azure", ["absent.module"])
    assert (
        run().stderr
        == 'This needs the azure extra: run pip install ".[azure]" in the dqmill clone.\n'
    )


def test_stored_replies_carry_their_version_and_a_later_one_is_refused(service, tmp_path):
    run()
    (file,) = tmp_path.glob("build/azure/*/reply-*.json")
    stored = json.loads(file.read_text())
    assert stored.pop("dqmill_format") == 1
    file.write_text(json.dumps(stored))
    assert run().exit_code == 0
    file.write_text(json.dumps({"dqmill_format": 2}))
    assert "Azure reply format 2" in run().stderr
    assert service.billed == PAGES


def test_a_row_on_a_page_that_was_not_sent_is_refused(service):
    reply = json.dumps(custom_reply(PAGES)).replace('"pageNumber": 2, "p', '"pageNumber": -1, "p')
    service.reply = lambda texts: json.loads(reply)
    assert "not in Azure's documented form" in run().stderr


def test_settings_saved_as_utf_16_are_named(service, tmp_path):
    (tmp_path / ".env").write_text("FORM_RECOGNIZER_KEY=a", "utf-16")
    assert ".env: This is not UTF-8" in run().stderr
