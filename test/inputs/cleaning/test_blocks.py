"""The stages pass over long runs of sound rows. A row at a time, there are none to pass over."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from table_files import EPOCH, robot

from twin_node.common.signals import JointBlock
from twin_node.inputs.cleaning import Cleaner

ROWS = 400


def spoilt(seed):
    """Three joints at 50 Hz, with each kind of fault at some place."""
    rng = np.random.default_rng(seed)
    t = np.arange(ROWS) / 50
    phase = 2 * t[:, None] + rng.uniform(0, 6, 3)
    position, velocity = 2.5 + 1.5 * np.sin(phase), 3 * np.cos(phase)
    effort = rng.normal(size=(ROWS, 3)).round(2)

    def rows(most):
        return slice(first := rng.integers(ROWS), first + rng.integers(1, most + 1))

    position[:, 0] = (position[:, 0] + np.pi) % (2 * np.pi) - np.pi
    for _ in range(3):
        effort[rows(60), rng.integers(3)] = 0.5
        velocity[rows(150), rng.integers(3)] = np.nan
        for signal in (position, effort):
            signal[rows(4), rng.integers(3)] = np.nan
        zeros = rows(3)
        position[zeros], velocity[zeros], effort[zeros] = 0, 0, 0
        t[rng.integers(ROWS) :] += rng.choice([0.1, 3, 100, -20])
        t[rows(3)] += rng.choice([-0.03, 1e3, -1e3])
    return JointBlock.of(EPOCH + t, 3, position=position, velocity=velocity, effort=effort)


def cleaned(block, size):
    cleaner = Cleaner(robot("abc"), [True] * 3)
    parts = [cleaner.clean(block[first : first + size]) for first in range(0, len(block), size)]
    return JointBlock.join([*parts, cleaner.flush()])


@pytest.mark.parametrize("seed", range(4))
def test_the_size_of_the_blocks_changes_no_sample(seed):
    block = spoilt(seed)
    expected = cleaned(block, 1)
    assert ROWS / 2 < len(expected) < ROWS
    for size in (7, 90, ROWS):
        for name, values in vars(cleaned(block, size)).items():
            assert_array_equal(values, vars(expected)[name], f"{name} in blocks of {size}")


def test_an_effort_that_passes_through_its_frozen_value_again_is_kept():
    t = np.arange(100)[:, None] / 50 + np.zeros(3)
    effort = np.where(t < 1, 0.5, t)
    effort[-2] = 0.5
    block = JointBlock.of(EPOCH + t[:, 0], 3, position=1 + t**2 / 2, velocity=t, effort=effort)
    blanked = np.isnan(cleaned(block, len(t)).effort).any(axis=1)
    assert (blanked[40:50].all(), blanked[50:].any()) == (True, False)
