from pathlib import Path

import pytest


@pytest.fixture
def git(portal, shell, tmp_path_factory):
    remotes = {name: tmp_path_factory.mktemp(name) for name in ("origin", "mirror")}

    def run(command, at=None):
        return shell("git", *command.split(), cwd=remotes.get(at)).stdout.split()

    run("init -b live")
    for name, path in remotes.items():
        run("init --bare", name)
        run(f"remote add {name} {path}")
    portal.configure(remotes=list(remotes), branch="live")
    portal.list(b"id,name\n1,Ada\n")
    return run


def test_only_the_data_files_and_the_report_are_committed_tagged_and_pushed(git, dq):
    for name in ("staged.txt", "data/private.csv"):
        Path(name).write_text("mine")
    git("add staged.txt")
    assert dq("run", "dq_config.json", "--deploy").exit_code == 0
    names = ["performance", "publishers", "results", "runs", "sources"]
    for remote in ("origin", "mirror"):
        pushed = git("ls-tree -r --name-only live", remote)
        assert pushed[:5] == [f"data/{name}.csv" for name in names]
        assert pushed[5:] == sorted(map(str, Path("report").iterdir()))
        assert len(git("tag --points-at live", remote)) == 1
    assert git("diff --cached --name-only") == ["staged.txt"]


def test_deploying_twice_adds_nothing(git, dq, portal):
    portal.run()
    assert dq("deploy", "dq_config.json").stdout == dq("deploy").stdout
    assert len(git("rev-list live", "origin")) == len(git("tag", "origin")) == 1


def test_a_rejected_push_fails_loses_nothing_and_can_be_repeated(git, dq, portal):
    portal.configure(branch="live")
    dq("run", "--deploy")
    git("commit --allow-empty -m theirs")
    git("push origin live")
    git("reset --hard HEAD~")
    theirs = git("show-ref", "origin")
    result = dq("run", "--deploy")
    assert result.exit_code == 2
    assert "git pull --rebase origin live" in result.stderr
    assert git("show-ref", "origin") == theirs
    assert len(portal.rows("runs")) == 2
    git("pull --rebase origin live")
    assert dq("deploy").exit_code == 0
    assert git("rev-parse live", "origin") == git("rev-parse HEAD")


def test_an_unknown_remote_is_found_before_the_run(git, dq, portal):
    portal.configure(remotes=["--upstream"])
    result = dq("run", "--deploy")
    assert (result.exit_code, Path("data/results.csv").exists()) == (2, False)
    assert "no remote named" in result.stderr


@pytest.mark.parametrize("address", ["{}/a?api_key=hunter2", "http://me:hunter2@{}/a"])
def test_a_secret_in_the_sources_is_not_published(git, dq, portal, server, address):
    server.add("/a", b"id,name\n1,Ada\n")
    portal.list(address.format(server.url).replace("@http://", "@"))
    portal.run()
    result = dq("deploy")
    assert (result.exit_code, git("branch", "origin")) == (2, [])
    assert "line 2, column data" in result.stderr
    assert "hunter2" not in result.output + Path("data/results.csv").read_text()
    for command in ("add data", "commit -m Public", "push origin live", "push mirror live"):
        git(command)
    assert dq("deploy").exit_code == 0


def test_what_a_catalogue_listed_is_no_secret(git, dq, server):
    file = {"downloadURL": server.add("/a.csv", b"id,name\n1,Ada\n") + "?key=sheet"}
    url = server.add("/data.json", {"dataset": [{"identifier": "a", "distribution": [file]}]})
    assert dq("generate", "datajson", url).exit_code == dq("run", "--deploy").exit_code == 0


def test_the_commits_of_a_draft_branch_are_not_published(git, dq):
    for command in ("commit --allow-empty -m Start", "switch -c draft"):
        git(command)
    git("commit --allow-empty -m Names")
    result = dq("run", "--deploy")
    assert (result.exit_code, git("branch", "origin")) == (2, [])
    assert "git switch live" in result.stderr


def test_a_review_workbook_in_the_history_is_not_published(git, dq):
    Path("data/hand/inbox").mkdir(parents=True)
    Path("data/hand/inbox/pairs.xlsx").write_text("cells")
    for command in ("add data/hand", "commit -m Work", "rm -r data/hand", "commit -m Tidy"):
        git(command)
    result = dq("run", "--deploy")
    assert (result.exit_code, git("branch", "origin")) == (2, [])
    assert "data/hand/inbox/pairs.xlsx" in result.stderr


def test_the_variables_that_git_gives_a_hook_move_no_file(git, dq, portal, monkeypatch):
    portal.run()
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(Path(".git").resolve()))
        assert dq("deploy").exit_code == 0
    assert "data/results.csv" in git("ls-tree -r --name-only live", "origin")


def test_a_lock_left_by_a_killed_git_is_named_and_loses_nothing(git, dq, portal):
    portal.run()
    Path(".git/index.lock").touch()
    result = dq("deploy")
    assert (result.exit_code, "index.lock" in result.stderr) == (2, True)
    Path(".git/index.lock").unlink()
    assert dq("deploy").exit_code == 0
