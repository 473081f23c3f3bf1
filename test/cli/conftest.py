import pytest
from plant import URDF, Robot


@pytest.fixture
def blank(tmp_path):
    """A folder with a URDF, and no settings yet."""
    (tmp_path / "arm.urdf").write_text(URDF)
    return Robot(tmp_path)
