import csv
import html
import json
import re
import shutil
from pathlib import Path

import pytest

from projects import copying, script
from report.pages import HOSTILE, LOCAL, SECRET, charts, leaks, page, sections, words


def test_the_overview_says_what_fails_and_what_needs_a_person(full):
    said = words(full.root / LOCAL, "index")
    assert "1 table fails" in said
    assert "Allowed values rank 1 row in data/fuse/person.csv" in said
    assert "1 pair needs a verdict" in said
    assert "1 failure is silenced" in said
    assert sections(full.root / LOCAL) == [
        "index",
        "publishers",
        "checks",
        "matching",
        "tables",
        "pipeline",
    ]


def test_a_failing_row_is_shown_with_its_bad_cell_marked(full):
    text = page(full.root / LOCAL, "check-data-fuse-person*")
    assert re.findall("<mark>(.*?)</mark>", text) == [f"{SECRET}janitor"]
    assert f"5 {SECRET}janitor {SECRET}4 {HOSTILE} 987657" in words(
        full.root / LOCAL, "check-data-fuse-person*"
    )
    assert HOSTILE not in text


def test_history_python_rules_and_silences_are_shown(full):
    rows = charts(page(full.root / LOCAL, "check-*days*"))[0]
    assert (set(rows["points"]), rows["high"], rows["labels"][rows["judged"]]) == (
        {1},
        1.5,
        "2024-03-10",
    )
    said = words(full.root / LOCAL, "checks")
    assert all(f"{SECRET}{word}" in said for word in ("printed", "asserted", "reason"))


def test_a_match_shows_its_histogram_and_each_field_of_its_doubtful_pairs(full):
    [chart] = charts(page(full.root / LOCAL, "match-*"))
    assert (chart["threshold"], sum(chart["accepted"]), sum(chart["possible"])) == (0.995, 1, 2)
    assert re.search(
        f"name {SECRET}Jonathan {SECRET}Jonathon 0.9", words(full.root / LOCAL, "match-*")
    )
    assert "data/match/people.xlsx" in words(full.root / LOCAL, "match-*")


def test_a_table_has_its_dictionary_and_profile(full):
    said = words(full.root / LOCAL, "table-person*")
    assert "id text required unique The person's own number 100% filled, 4 distinct" in said
    assert f"{SECRET}cadet 2" in said


def test_the_pipeline_accounts_for_every_row(full):
    said = words(full.root / LOCAL, "pipeline")
    assert "1 set aside roster 5 in → 4 out" in said
    said = words(full.root / LOCAL, "step-*")
    assert "Title 1" in said
    assert f"Set aside line 1 of data/raw/city/roster.csv (title): Roster of {SECRET}title" in said


def test_publishers_are_ranked_and_each_file_says_where_its_points_went(portal):
    assert sections(portal / LOCAL) == ["index", "publishers"]
    assert "1 of 13 files is valid" in words(portal / LOCAL, "index")
    assert f"1 {HOSTILE} 100 1 1 15 Jan 2020 100 2 Office 2 88" in words(
        portal / LOCAL, "publishers"
    )
    said = words(portal / LOCAL, "publisher-p1-*")
    assert "91 −9 1 row is blank. Best repair: remove the blank rows (+9)" in said
    assert "0 −100 It could not be fetched." in said


def test_only_web_addresses_become_links_and_they_hold_no_secret(portal):
    links = {
        html.unescape(link)
        for path in (portal / LOCAL).glob("*.html")
        for link in re.findall('href="(.*?)"', path.read_text())
    }
    outside = {link for link in links - {"#main", "data:,"} if not (portal / LOCAL / link).exists()}
    assert outside == {f"https://example.org/{n}?api_key=***" for n in range(1, 12)}


def test_the_uk_project_gives_its_published_monthly_figures(public_data, dq):
    source = public_data("uk-spend/database")
    shutil.copytree(source / "data", "data")
    shutil.copy(source / "dq.json", ".")
    assert dq("report", "dq.json", "-o", "site").stdout == "site/index.html\n"
    assert "9 of 1,386 files are valid" in words("site", "index")
    keys = ["files_count", "score_to_date", "valid_to_date"]
    with open("data/performance.csv") as file:
        published = [
            [int(row[key]) for key in keys]
            for row in csv.DictReader(file)
            if row["publisher_id"] == "all"
        ]
    assert [[month[1], *month[4:]] for month in charts(page("site", "publishers"))[0]] == published


def test_an_empty_project_has_only_an_overview(dq):
    assert dq("report").exit_code == 0
    assert sections(LOCAL) == ["index"]
    assert "nothing to report yet" in words(LOCAL, "index")


def test_checks_run_by_hand_are_reported_without_a_build(dq):
    Path("a.csv").write_text("a,b\n1,2\n1,2\n")
    dq("check", "a.csv")
    dq("report")
    assert "The data fails its checks" in words(LOCAL, "index")
    Path("a.csv").write_text("a,b\n1,2\n")
    dq("check", "a.csv")
    dq("report")
    assert "The data passes every check" in words(LOCAL, "index")


def test_a_broken_table_is_named_and_the_rest_is_written(portal, dq):
    shutil.copytree(portal / "data", "data")
    Path("data/results.csv").write_text(
        Path("data/results.csv").read_text().replace(",100,", ",many,")
    )
    result = dq("report")
    assert result.exit_code == 2
    assert "data/results.csv, line 3, column score" in result.stderr
    assert "Part of this report is missing" in words(LOCAL, "index")


def test_an_emptied_sources_file_is_not_taken_for_a_project_without_scores(portal, dq):
    shutil.copytree(portal / "data", "data")
    Path("data/sources.csv").write_text("")
    assert "lists none of the sources" in dq("report").stderr


def test_other_files_in_the_folder_are_neither_replaced_nor_removed(dq):
    Path("site").mkdir()
    Path("site/about.html").write_text("mine")
    assert dq("report", "-o", "site").exit_code == 0
    Path("site/index.html").write_text("mine too")
    assert "not part of a report" in dq("report", "-o", "site").stderr
    assert [Path(f"site/{name}.html").read_text() for name in ("about", "index")] == [
        "mine",
        "mine too",
    ]


def test_open_shows_the_first_page(dq, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or True)
    assert dq("report", "--open").exit_code == 0
    assert opened == [(LOCAL / "index.html").absolute().as_uri()]


@pytest.mark.slow
def test_changes_since_the_release_show_cells_only_locally(project, dq, shell):
    schema = "files: {fuse/a.csv: {schema: a}}\nschemas: {a: {columns: [{name: id, unique: true}, {name: v}]}}"
    project.write({"fuse/a.py": copying("hand/a.csv", "fuse/a.csv"), "data/datavalid.yml": schema})
    project.write(
        {
            "data/hand/a.csv": f"id,v\n1,{SECRET}old\n2,{SECRET}gone\n",
            ".gitignore": ".dq\ndata/fuse\n",
        }
    )
    for command in ("git init", "dvc init", "git add .", "git commit -m Start"):
        shell(*command.split())
    project.make()
    shell("dq", "commit", "-m", f"{SECRET}first")
    project.make()
    assert "a.csv No change" in words(LOCAL, "index")
    project.write({"data/hand/a.csv": f"id,v\n1,{SECRET}new\n3,{SECRET}come\n"}).make()
    assert "1 row added, 1 removed, 1 changed" in words(LOCAL, "index")
    assert f"1 {SECRET}old → {SECRET}new" in words(LOCAL, "table-a*")
    dq("report", "--public", "-o", "site")
    assert "1 row added, 1 removed, 1 changed" in words("site", "table-a*")
    assert leaks("site") == []


def test_a_wide_tables_failing_rows_show_the_bad_cell_and_a_few_others(dq):
    names = [f"c{number}" for number in range(100)]
    Path("a.csv").write_text(",".join(names) + "\n" + "1," * 99 + "x" * 500 + "\n")
    Path("dq_config.json").write_text("{}")
    fields = [{"name": name, "type": "integer" if name == "c99" else "string"} for name in names]
    Path("schema.json").write_text(json.dumps({"fields": fields}))
    dq("check", "a.csv", "--schema", "schema.json")
    dq("report")
    shown = words(LOCAL, "check-a*")
    assert f"2 {'x' * 200}… 1" in shown
    assert "59 more columns are not shown" in shown


def test_a_tied_pair_shows_its_rival_and_the_public_edition_says_that_it_is_withheld(project, dq):
    body = """
        left, right = (read(f).set_index("id") for f in (data("raw/a.csv"), data("raw/b.csv")))
        matcher = ThresholdMatcher(NoopIndex(), {"name": JaroWinklerSimilarity()}, left, right)
        matcher.decide(0.9)
    """
    imports = "from dqmill import read\nfrom dqmill.match import JaroWinklerSimilarity, NoopIndex, ThresholdMatcher"
    project.write(
        {
            "match/a.py": script(body, imports=imports),
            "data/raw/a.csv": f"id,name,initial,born\na,{SECRET},B,\n",
            "data/raw/b.csv": f"id,name,initial,born\nx,{SECRET},B.,1931\ny,{SECRET},B.,1956\n",
        }
    ).make()
    said = words(LOCAL, "match-*")
    assert "Another record fits as well. Field a.csv b.csv Rival, 1.000" in said
    assert "born blank 1931 1956 initial B B. B." in said
    assert 'class="differs"' not in page(LOCAL, "match-*")
    dq("report", "--public", "-o", "site")
    assert "withheld from the public edition" in words("site", "match-*")
    assert leaks("site") == []
