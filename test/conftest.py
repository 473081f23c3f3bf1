"""Settings and fixtures for all tests."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 29)
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def measured():
    """The folder of measured data, which is not ours to ship."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("TWIN_MEASURED_DATA", default))
    if not folder.is_dir():
        pytest.skip("no measured data; set TWIN_MEASURED_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def commissioned(tmp_path_factory):
    """The three-joint arm with its baseline, made once. Tests change a copy: `robot`."""
    from plant import Robot, work

    made = Robot(tmp_path_factory.mktemp("commissioned")).configure()
    made.store(
        *(work(day, 15, celsius=24 + 6 * day, program=day) for day in range(3)), baseline=True
    )
    return made


@pytest.fixture
def robot(commissioned, tmp_path):
    return type(commissioned)(shutil.copytree(commissioned.folder, tmp_path / "robot"))


@pytest.fixture(scope="session")
def aged(commissioned, tmp_path_factory):
    """The same arm, once the friction of `lift` has risen by 30%."""
    from plant import work

    folder = shutil.copytree(commissioned.folder, tmp_path_factory.mktemp("aged") / "robot")
    made = type(commissioned)(folder)
    made.store(work(5, 40, shift=[0, 0.3, 0], celsius=30, program=5))
    return made


@pytest.fixture
def worn(aged, tmp_path):
    return type(aged)(shutil.copytree(aged.folder, tmp_path / "worn"))


@pytest.fixture(scope="session")
def program():
    """Finds an installed program. Without it a test skips, except in CI, which installs them."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
