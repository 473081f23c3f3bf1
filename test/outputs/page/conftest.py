"""Robots whose pages are worth looking at."""

import shutil

import pytest
from chart_history import Past
from plant import work


def continued(robot, folder):
    return type(robot)(shutil.copytree(robot.folder, folder / "robot"))


@pytest.fixture(scope="session")
def season(commissioned, tmp_path_factory):
    """`lift` has worn ever faster for a month, and has days left."""
    made = continued(commissioned, tmp_path_factory.mktemp("season"))
    shifts = {day: [0, 0.01 * 1.16 ** (day - 10), 0] for day in range(3, 33)}
    made.store(*(work(day, 5, shift, celsius=30, rate=50) for day, shift in shifts.items()))
    return made


@pytest.fixture
def failing(season, tmp_path):
    return continued(season, tmp_path)


@pytest.fixture(scope="session")
def proven(commissioned, tmp_path_factory):
    """Healthy, and run for long enough to have tested itself."""
    made = continued(commissioned, tmp_path_factory.mktemp("proven"))
    made.store(work(4, 70, celsius=30, rate=50))
    return made


@pytest.fixture
def healthy(proven, tmp_path):
    return continued(proven, tmp_path)


@pytest.fixture
def past(commissioned, tmp_path):
    return Past(commissioned, tmp_path / "past")
