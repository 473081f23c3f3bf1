"""The stated sensitivity is a shift that would really be alerted."""

from types import SimpleNamespace

import pytest

from twin_node.common.signals import Unknown
from twin_node.core.health.friction import SURE
from twin_node.core.health.sensitivity import sensitivity
from twin_node.model.config.robot import Limits


def stated(sd_as_new, shift):
    fit = SimpleNamespace(recovered=[1.0], shift=[shift], shift_sd=[sd_as_new * (1 + shift)])
    fit.gait_error = [0.0]
    return sensitivity(fit, 0, Limits())


@pytest.mark.parametrize("shift", [0.0, 0.2])
def test_a_reading_of_that_size_is_just_sure_with_the_sd_that_it_would_have(shift):
    least = stated(0.07, shift)
    assert least == pytest.approx(SURE * 0.07 * (1 + least))


@pytest.mark.parametrize("sd", [0.11, 0.3])
def test_a_joint_that_would_not_be_sure_by_its_end_of_life_is_unknown(sd):
    assert isinstance(stated(sd, 0.0), Unknown)
