import numpy as np
import pytest

from twin_node.core.backlash import pushes


def readings(*places, noise=0.0):
    twist = np.repeat(np.array(places, float), 12)
    twist += noise * np.random.default_rng(0).standard_normal(len(twist))
    return [one.value for one in pushes.measure(0.05 * np.arange(len(twist)), twist)]


def test_the_backlash_lies_between_the_releases_and_not_between_the_pushes():
    assert readings(0, 9, 4, -8, -3, 9, 4, noise=0.1) == pytest.approx([7, 7], abs=0.2)


@pytest.mark.parametrize(
    "places",
    [
        pytest.param((0, 9, 0, -8, 0, 9, 0), id="a spring"),
        pytest.param((0, 9, 0, 9, 0, 9, 0), id="a part picked and placed"),
        pytest.param((0,) * 100, id="nothing"),
    ],
)
@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_no_backlash_is_read_from(places, noise):
    assert readings(*places, noise=noise) == []
