import json
from pathlib import Path

import pytest
from dqmill import DqError, read
from dqmill.fetch import fetch
from dqmill.score import score_files

from fetch.loopback import Reply, in_turn

TABLE = b"id,name\n1,Ada\n2,Bo\n"
FOLDER = Path("data/fetched/x")


@pytest.fixture(autouse=True)
def project(tmp_path):
    (tmp_path / "dq_config.json").write_text("{}")


def manifest():
    return (FOLDER / ".manifest.json").read_text()


def test_urls_and_paths_arrive_and_the_manifest_names_no_machine(server, tmp_path):
    (tmp_path / "local.csv").write_bytes(TABLE)
    files = fetch({"a.csv": server.add("/a", TABLE), "in/b.csv": tmp_path / "local.csv"}, FOLDER)
    assert [file.read_bytes() for file in files] == [TABLE, TABLE]
    assert json.loads(manifest())["in/b.csv"]["source"] == "local.csv"
    assert str(tmp_path) not in manifest()


def test_only_a_new_entry_goes_to_the_network(server):
    first, second = server.add("/a.csv", TABLE), server.add("/b.csv", TABLE)
    fetch([first], FOLDER)
    fetch([first, second], FOLDER)
    assert [request.path for request in server.requests] == ["/a.csv", "/b.csv"]


def test_a_changed_address_or_a_damaged_copy_is_fetched_again(server):
    fetch({"a.csv": server.add("/old", TABLE)}, FOLDER)
    sources = {"a.csv": server.add("/new", b"id\n9\n")}
    fetch(sources, FOLDER)
    (FOLDER / "a.csv").write_text("damaged")
    fetch(sources, FOLDER)
    assert (FOLDER / "a.csv").read_bytes() == b"id\n9\n"


def test_refresh_asks_conditionally_and_takes_changes(server, monkeypatch):
    url = server.add("/a.csv", TABLE)
    fetch([url], FOLDER)
    monkeypatch.setenv("DQ_REFRESH", "1")
    fetch([url], FOLDER)
    assert (len(server.requests), len(server.bodies)) == (2, 1)
    server.add("/a.csv", b"id\n9\n")
    assert fetch([url], FOLDER)[0].read_bytes() == b"id\n9\n"


def test_unchanged_bytes_leave_the_manifest_unchanged(server, monkeypatch):
    url = server.add("/a.csv", in_turn(*(Reply(TABLE, headers={"ETag": tag}) for tag in "12")))
    fetch([url], FOLDER)
    before = manifest()
    monkeypatch.setenv("DQ_REFRESH", "1")
    fetch([url], FOLDER)
    assert manifest() == before


@pytest.mark.parametrize("failure", [Reply(status=404), Reply(b"id\n9\n10\n", cut_at=5)])
def test_a_failed_download_keeps_the_old_copy(server, monkeypatch, capsys, failure):
    url = server.add("/a.csv", in_turn(TABLE, failure))
    fetch([url], FOLDER)
    monkeypatch.setenv("DQ_REFRESH", "1")
    assert fetch([url], FOLDER)[0].read_bytes() == TABLE
    assert "old copy stays" in capsys.readouterr().err
    assert sorted(path.name for path in FOLDER.iterdir()) == [".manifest.json", "a.csv"]


def test_a_gap_fails_readers_scores_zero_and_is_tried_again(server):
    sources = [server.add("/a.csv", TABLE), f"{server.url}/b.csv"]
    _, gap = fetch(sources, FOLDER)
    with pytest.raises(DqError):
        read(gap)
    scores = score_files(FOLDER)
    assert scores["score"].tolist() == [100, 0]
    assert "HTTP 404" in scores["summary"][1]
    server.add("/b.csv", TABLE)
    assert fetch(sources, FOLDER)[1].read_bytes() == TABLE


def test_with_no_network_the_fetch_fails(server):
    server.stop()
    with pytest.raises(DqError, match="network seems to be down"):
        fetch([f"{server.url}/a.csv"], FOLDER)
    assert not (FOLDER / "a.csv").exists()


def test_two_urls_with_one_file_name_do_not_collide(server):
    files = fetch([server.add("/1/a.csv", b"n\n1\n"), server.add("/2/a.csv", b"n\n2\n")], FOLDER)
    assert [file.read_bytes() for file in files] == [b"n\n1\n", b"n\n2\n"]


@pytest.mark.parametrize("name", ["../a.csv", "/tmp/a.csv", ".manifest.json", "a/../../b", ""])
def test_a_name_cannot_leave_the_folder(server, name):
    with pytest.raises(DqError, match="cannot be the name"):
        fetch({name: server.add("/a", TABLE)}, FOLDER)


def test_secrets_in_an_address_reach_neither_manifest_nor_notes(server, capsys):
    server.add("/a.csv", TABLE)
    base = server.url.replace("//", "//me:hunter2@")
    fetch([f"{base}/a.csv?api_key=hunter2", f"{base}/gone.csv?token=hunter2"], FOLDER)
    assert "hunter2" not in manifest() + capsys.readouterr().err


def test_a_local_file_is_followed_and_may_be_absent_from_a_clone(tmp_path):
    source = tmp_path / "local.csv"
    with pytest.raises(DqError, match="no such file"):
        fetch(["local.csv"], FOLDER)
    for content in (TABLE, b"id\n9\n"):
        source.write_bytes(content)
        assert fetch(["local.csv"], FOLDER)[0].read_bytes() == content
    source.unlink()
    assert fetch(["local.csv"], FOLDER)[0].read_bytes() == b"id\n9\n"


@pytest.mark.parametrize("stand_in", [b"", b"\n<!DOCTYPE html><title>We have moved</title>"])
def test_an_error_page_with_a_good_status_replaces_no_copy(server, monkeypatch, capsys, stand_in):
    url = server.add("/a.csv", in_turn(TABLE, stand_in))
    fetch([url], FOLDER)
    monkeypatch.setenv("DQ_REFRESH", "1")
    assert fetch([url], FOLDER)[0].read_bytes() == TABLE
    assert "old copy stays" in capsys.readouterr().err


def test_a_web_page_that_was_asked_for_is_refreshed(server, monkeypatch):
    url = server.add("/a.html", in_turn(b"<html>old", b"<html>new"))
    fetch([url], FOLDER)
    monkeypatch.setenv("DQ_REFRESH", "1")
    assert fetch([url], FOLDER)[0].read_bytes() == b"<html>new"


def test_a_namesake_that_comes_or_goes_leaves_no_file_twice(server):
    first, second = server.add("/1/a.csv", b"n\n1\n"), server.add("/2/a.csv", b"n\n2\n")
    for urls in ([first], [first, second], [second]):
        fetch(urls, FOLDER)
    assert sorted(path.read_bytes() for path in FOLDER.glob("*.csv")) == [b"n\n1\n", b"n\n2\n"]


@pytest.mark.parametrize(
    "sources", [None, [float("nan")], {"a.csv": None}, {2024: "x"}, {"a": "x", "A": "y"}, ["\0"]]
)
def test_sources_of_the_wrong_shape(sources):
    with pytest.raises(DqError):
        fetch(sources, FOLDER)
    assert not FOLDER.exists()


def test_the_manifest_has_a_version_and_a_later_one_is_refused(server):
    url = server.add("/a.csv", TABLE)
    fetch([url], FOLDER)
    entries = json.loads(manifest())
    assert entries.pop("dqmill_format") == 1
    (FOLDER / ".manifest.json").write_text(unnumbered := json.dumps(entries))
    fetch([url], FOLDER)
    assert (manifest(), len(server.requests)) == (unnumbered, 1)
    (FOLDER / ".manifest.json").write_text(later := '{"dqmill_format": 2, "files": []}')
    with pytest.raises(DqError, match="format 2"):
        fetch([url], FOLDER)
    assert manifest() == later


def test_a_server_names_a_file_and_its_charset(server, monkeypatch):
    headers = {"Content-Type": "text/csv; charset=koi8-r", "Content-Disposition": 'attachment; filename="../May 2024.csv"'}  # fmt: skip
    url = server.add("/download", Reply("id,name\n1,Ёж\n".encode("koi8-r"), headers=headers))
    [path] = fetch([url], FOLDER)
    assert path == Path(FOLDER, "May_2024.csv")
    assert read(path)["name"].tolist() == ["Ёж"]
    monkeypatch.setenv("DQ_REFRESH", "1")
    assert fetch([url], FOLDER) == fetch([url], FOLDER) == [path]
    assert fetch({"mine.csv": url}, "other") == [Path("other/mine.csv")]


@pytest.mark.parametrize(("query", "kept"), [("id", b"2"), ("X-Amz-Signature", b"1")])
def test_a_tag_holds_for_a_link_that_is_only_signed_anew(server, monkeypatch, query, kept):
    def tagged(request):
        is_known = "If-None-Match" in request.headers
        return Reply(status=304) if is_known else Reply(request.query[query].encode(), headers={"ETag": '"1"'})  # fmt: skip

    target = server.add("/file", tagged)
    moves = [Reply(status=302, headers={"Location": f"{target}?{query}={n}"}) for n in "12"]
    url = server.add("/latest.csv", in_turn(*moves))
    monkeypatch.setenv("DQ_REFRESH", "1")
    fetch([url], FOLDER)
    assert fetch([url], FOLDER)[0].read_bytes() == kept
