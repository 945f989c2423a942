import pytest

from warehouses import servers

ENGINES = ["postgres", "bigquery", "spark"]


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres_server() as server:
        yield server


@pytest.fixture(scope="session")
def bigquery():
    with servers.bigquery_emulator() as server:
        yield server


@pytest.fixture(scope="session")
def spark():
    with servers.spark_session() as server:
        yield server


@pytest.fixture(
    scope="session",
    params=[
        pytest.param(name, marks=[pytest.mark.slow, pytest.mark.xdist_group(name)])
        for name in ENGINES
    ],
)
def engine(request):
    return request.getfixturevalue(request.param)
