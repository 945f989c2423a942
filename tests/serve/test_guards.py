import io
import os
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from dqmill.serve.screens import tables

TOKEN = "the-token"


def test_no_route_answers_without_the_token(visit):
    app = visit().app
    for rule in app.url_map.iter_rules():
        address = rule.build(dict.fromkeys(rule.arguments, "x"))[1]
        for method in rule.methods:
            for query in ({}, {"token": "wrong"}, {"token": "é"}):
                reply = app.test_client().open(address, method=method, query_string=query)
                assert reply.status_code == 403, rule
                assert "Set-Cookie" not in reply.headers


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(visit, headers):
    client = visit().client
    assert client.get(f"/?token={TOKEN}", headers=headers).status_code == 403
    assert client.post(f"/rebuild?token={TOKEN}", headers=headers).status_code == 403


def test_a_page_on_another_port_cannot_use_the_cookie(visit):
    client = visit().client
    assert client.get("/tables", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert client.get("/tables", headers={"Sec-Fetch-Site": "same-origin"}).status_code == 200


def test_pages_are_not_cached_framed_or_open_to_scripts(visit):
    headers = visit().reply.headers
    assert headers["Cache-Control"] == "no-store"
    assert "script-src 'self';" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert "HttpOnly" in headers["Set-Cookie"] and "SameSite=Strict" in headers["Set-Cookie"]


@pytest.mark.parametrize(
    "address",
    [
        "/tables/raw/../../outside.csv",
        "/tables/raw/%2e%2e/%2e%2e/outside.csv",
        "/tables/../outside",
        "/tables/raw/link.csv",
        "/tables/raw/a%00.csv",
        "/report/..%2f..%2foutside.csv",
        "/report/link.html",
        "/assets/..%2fapp.py",
    ],
)
def test_no_file_outside_the_data_is_served(visit, file, address):
    outside = file("outside.csv", "secret,word\nhush,now\n").resolve()
    file("data/raw/a.csv", "a,b\n1,2\n")
    file(".dq/report/index.html", "<nav></nav>")
    Path("data/raw/link.csv").symlink_to(outside)
    Path(".dq/report/link.html").symlink_to(outside)
    assert "hush" not in visit().open(address, 404).reply.text


def test_an_upload_lands_in_its_table_whatever_its_name(visit):
    upload = io.BytesIO(b"supplier,amount\nAcme,12\nBirch,14\n"), "../../..\\.up.csv"
    visit().press("Add the files", files=upload, table="payment")
    assert [path.name for path in Path("data/raw/payment").iterdir()] == ["up.csv"]


def test_an_upload_past_the_limit_is_refused(visit):
    tab = visit()
    tab.app.config["MAX_CONTENT_LENGTH"] = 100
    tab.press("Add the files", 413, files=(io.BytesIO(b"a,b\n" * 100), "a.csv"), table="payment")
    assert not Path("data").exists()


def test_a_long_query_is_stopped(visit, monkeypatch):
    monkeypatch.setattr(tables, "QUERY_SECONDS", 0.2)
    endless = "SELECT sum(a.range + b.range) FROM range(100000000) a, range(100000000) b"
    assert "was stopped after" in visit().open("/sql", 400, sql=endless).text
    assert "at most 20,000" in visit().open("/sql", 400, sql="SELECT 1" + " " * 20_000).text


def test_a_form_cannot_send_the_browser_elsewhere(visit, file):
    file("Makefile", "all:\n")
    reply = visit().client.post("/rebuild", data={"back": "//elsewhere.example/"})
    assert reply.location == "/"


def test_a_taken_port_and_a_folder_without_a_project_get_a_message(dq, file):
    assert "no project here" in dq("serve", "--no-open").stderr
    file("dq_config.json", {})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = dq("serve", "--no-open", "--port", taken.getsockname()[1])
    assert (result.exit_code, "is taken" in result.stderr) == (2, True)


def test_the_command_prints_its_address_and_stops_at_ctrl_c(file):
    file("dq_config.json", {})
    command = ["dq", "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert urlsplit(address).hostname == "127.0.0.1"
            session = requests.Session()
            session.trust_env = False
            assert session.get(address.partition("?")[0], timeout=60).status_code == 403
            assert "Start with some files" in session.get(address, timeout=60).text
        finally:
            os.kill(server.pid, signal.SIGINT)
    assert server.returncode == 0


@pytest.mark.slow
def test_the_address_on_a_browser_s_command_line_works_once(file):
    file("dq_config.json", {})
    file("browser", '#!/bin/sh\necho "$1"\n')
    Path("browser").chmod(0o755)
    command, chosen = ["dq", "serve", "--port", "0"], {"BROWSER": os.path.abspath("browser")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | chosen) as server:
        try:
            printed, opened = (server.stdout.readline().decode().strip() for _ in range(2))
            owner, other = requests.Session(), requests.Session()
            owner.trust_env = other.trust_env = False
            assert [owner.get(opened, timeout=60).status_code for _ in range(2)] == [200, 200]
            assert other.get(opened, timeout=60).status_code == 403
            assert other.get(printed, timeout=60).status_code == 200
        finally:
            server.kill()
