import pytest

from readers_site.newsroom import Newsroom, police


@pytest.fixture
def newsroom(tmp_path, monkeypatch, dq):
    room = Newsroom(tmp_path / "Police Records", dq)
    monkeypatch.chdir(room.root)
    return room


@pytest.fixture
def officers(newsroom):
    """Two releases, between which P000006 was merged into P000001."""
    return police(newsroom)
