"""A real status to make robots from, and `twin fleet` over some."""

import json

import fleets
import pytest
from plant import command


@pytest.fixture(scope="session")
def template(commissioned):
    return commissioned.status()


@pytest.fixture(scope="session")
def many(template, tmp_path_factory):
    """A folder of 80 robots' states."""
    root = tmp_path_factory.mktemp("many")
    for status in fleets.plant(template, 80):
        fleets.store(root / status["robot"], status)
    return root


@pytest.fixture
def made(template):
    return lambda *arguments, **how: fleets.healthy(template, *arguments, **how)


@pytest.fixture
def stored(tmp_path):
    """Stores statuses in a folder of state folders, and returns it."""

    def store(*statuses):
        for status in statuses:
            fleets.store(tmp_path / "fleet" / str(len(list(tmp_path.glob("fleet/*")))), status)
        return tmp_path / "fleet"

    return store


@pytest.fixture
def fleet():
    """The JSON document."""

    def run(*arguments):
        done = command("fleet", "--json", *arguments)
        assert (done.code, done.err) == (0, "")
        return json.loads(done.out)

    return run
