"""The lead filter takes out the derivatives' lag where it can, and else leaves them alone."""

import numpy as np
import pytest
from plant import EPOCH, motion

from twin_node.common.signals import JointBlock, Motion
from twin_node.core.dynamics.lead import LeadFilter
from twin_node.core.dynamics.motion import Differentiator

T = np.arange(4000) / 1000
POSITION, VELOCITY, ACCELERATION = motion(T, pace=4.0)


@pytest.fixture(scope="module")
def led(commissioned):
    twin = commissioned.twin()

    def lagged_and_led(**signals):
        block = JointBlock.of(EPOCH + T, 3, **signals)
        lagged, lead = Differentiator(twin.config).derive(block), LeadFilter(twin._parts.dynamics)
        return lagged, Motion.join([lead.update(lagged[i : i + 500]) for i in range(0, 4000, 500)])

    return lagged_and_led


@pytest.mark.parametrize("velocity", [VELOCITY, np.nan * VELOCITY], ids=["sent", "derived"])
def test_most_of_the_lag_goes(led, velocity):
    before, after = (
        np.std((each.acceleration - ACCELERATION)[1000:])
        for each in led(position=POSITION, velocity=velocity)
    )
    assert after < 0.2 * before


def test_no_later_sample_is_used(led):
    other = POSITION + (T > 2.2)[:, None] * np.sin(30 * T)[:, None]
    one, two = (led(position=position)[1][:2200] for position in (POSITION, other))
    assert one.acceleration == pytest.approx(two.acceleration, abs=1e-6)


def test_noise_is_not_amplified(led):
    noise = np.random.default_rng(0).normal(0, 0.5, VELOCITY.shape)
    before, after = (
        np.std((each.acceleration - ACCELERATION)[1000:])
        for each in led(position=POSITION, velocity=VELOCITY + noise)
    )
    assert after <= before


def test_a_glitch_adds_no_more_than_the_lag_has_ever_hidden(led):
    glitch = VELOCITY + 100 * (T == 3.2)[:, None]
    lagged, after = (each[:3500] for each in led(position=POSITION, velocity=glitch))
    hidden = abs(lagged.acceleration - ACCELERATION[:3500])[:3000].max()
    assert abs(after.acceleration - lagged.acceleration).max() < 3 * hidden
