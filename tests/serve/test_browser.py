"""The workbench as a process, in Chromium, from the keyboard through to the next build."""

from pathlib import Path

import pytest
from dqmill import read
from dqmill.match import read_verdicts

from browsing import click, fits_a_phone, press, serving, shown

pytestmark = pytest.mark.slow


def test_files_are_added_decided_built_and_searched(browser, dq, file):
    dq("init")
    rows = "supplier,paid,unit\n" + "Acme,2024-03-25,Roads\nBirch,2024-04-26,Roads\n" * 2
    upload = file("inbox/a.csv", rows + "Dune,2024-05-27,Roods\n<i>Elm</i>,early April,Parks\n")
    with serving(browser) as (page, _):
        assert "token" not in page.url
        page.get_by_label("Files").set_input_files(upload)
        page.locator("[name=table]").fill("payment")
        press(page, "Enter")
        shown(page, "Added 1 file to payment")
        press(page, "b")
        shown(page, "Rebuilding")
        shown(page, "The data passes its checks")
        click(page, "1 value to decide")
        assert fits_a_phone(page)
        page.get_by_label("The right value").fill("2024-04")
        press(page, "Enter")
        click(page, "unit")
        click(page, "Merge")
        press(page, "b")
        shown(page, "The data was rebuilt after this page was drawn")
        click(page, "Tables")
        click(page, "payment")
        page.keyboard.type("/elm")
        press(page, "Enter")
        assert page.locator("tbody td").all_inner_texts()[:2] == ["<i>Elm</i>", "2024-04"]
        assert fits_a_phone(page)
        with page.expect_download() as download:
            page.get_by_text("Download as CSV").click()
        assert len(Path(download.value.path()).read_text().splitlines()) == 2
        click(page, "Open in SQL")
        page.get_by_label("Query").fill("SELECT count(*) FROM payment WHERE unit = 'Roads'")
        press(page, "Control+Enter")
        assert page.locator("tbody td").all_inner_texts() == ["5"]


def test_an_answer_by_keyboard_outlives_a_killed_server_and_changes_a_person(
    browser, dq, shell, visit
):
    dq("init", "--example")
    for command in (
        "git init",
        "make -j2",
        "git add -A",
        "git commit -m Start",
        "dq commit -m One",
    ):
        shell(*command.split())
    before = read("data/fuse/allegation.csv")["person_id"]
    assert "No row differs" in visit().follow("Changes").text
    with serving(browser) as (page, server):
        click(page, "Review")
        assert fits_a_phone(page)
        press(page, "d")
        press(page, "z")
        assert read_verdicts() == []
        # Neither the letters of a note nor Enter in it may answer.
        page.keyboard.type("nsaid so\n")
        page.keyboard.press("Escape")
        press(page, "1")
        server.kill()
        shown(page, "The workbench has stopped")
    assert [(one.verdict, one.note) for one in read_verdicts()] == [("same", "said so")]
    shell("make", "-j2")
    after = read("data/fuse/allegation.csv")["person_id"]
    [person] = after[after.fillna("") != before.fillna("")]
    with serving(browser) as (page, _):
        click(page, "Changes")
        assert fits_a_phone(page)
        shown(page, "Colette")
        click(page, "1 row of allegation moved here")
        assert page.locator("ins").all_inner_texts() == [person]
