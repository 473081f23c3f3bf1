"""Settings and fixtures for all tests."""

import os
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
