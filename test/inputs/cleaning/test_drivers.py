"""What drivers really send, from the bytes of their messages to clean samples."""

import numpy as np
import pytest
from bagging import joint_state, serialized
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from table_files import EPOCH, robot

from twin_node.common.signals import GAP, JointBlock
from twin_node.inputs.cleaning import Cleaner
from twin_node.inputs.messages.collector import Collector
from twin_node.inputs.messages.inputs import JOINT_STATE

NAMES = np.array(["a", "b", "c", "d"])
CONFIG = robot(NAMES.tolist())
T = EPOCH + np.arange(300) / 100
PHASE = 2 * (T - EPOCH)[:, None] + np.arange(4)
TRUE = np.stack([2.5 + 1.5 * np.sin(PHASE), 3 * np.cos(PHASE), 5 * np.sin(2 * PHASE + 1)], axis=1)
POSITION, VELOCITY, EFFORT = range(3)
NAN = np.nan


def state(t, row, pick=slice(None), stamp=None):
    """(arrival, message), from a (position velocity effort, joints) row."""
    return t, joint_state(t if stamp is None else stamp, NAMES[pick].tolist(), *row[:, pick])


def sent(driver):
    return [each for t, row in zip(T, TRUE, strict=True) for each in driver(t, row)]


def take_in(messages, batch=7):
    """The clean samples, and each kind of finding."""
    collector, cleaner, blocks, found = Collector(CONFIG), Cleaner(CONFIG, [True] * 4), [], {}
    for first in range(0, len(messages), batch):
        for arrival, content in messages[first : first + batch]:
            collector.add(collector.inputs[0], JOINT_STATE, serialized(content), arrival)
        taken = collector.take()
        blocks.append(cleaner.clean(taken.joints))
        found |= {finding.kind: finding for finding in [*taken.findings, *cleaner.findings()]}
    return JointBlock.join([*blocks, cleaner.flush()]), found


def signals(block):
    return np.stack([block.position, block.velocity, block.effort], axis=1)


def wrapped(row, low):
    return np.array([(row[0] - low) % (2 * np.pi) + low, *row[1:]])


def zeros(t, *arrays):
    return t, joint_state(t, NAMES.tolist(), [0] * 4, *arrays)


HARMLESS = {
    "plain": lambda t, row: [state(t, row)],
    "names in any order": lambda t, row: [state(t, row, np.argsort(row[2]))],
    "each arm its own joints": lambda t, row: [state(t, row, [0, 1]), state(t + 2e-3, row, [2, 3])],
    "each joint alone": lambda t, row: [state(t, row, [joint]) for joint in range(4)],
    "a gripper": lambda t, row: [state(t, row), (t, joint_state(t, ["finger"], [0.01]))],
    "empty messages": lambda t, row: [state(t, row), (t, joint_state(t, NAMES.tolist()))],
    "zero stamps": lambda t, row: [state(t, row, stamp=0)],
    "twice": lambda t, row: [state(t, row)] * 2,
}


@pytest.mark.parametrize("driver", HARMLESS)
def test_harmless_habits_change_nothing(driver):
    block, found = take_in(sent(HARMLESS[driver]))
    assert_array_equal(signals(block), TRUE)
    assert_allclose(block.t, T, rtol=0, atol=1e-6)
    assert not found


@pytest.mark.parametrize("low", [-np.pi, 0.0, 2.0 - 2 * np.pi])
def test_wrapping_is_no_travel(low):
    block, found = take_in(sent(lambda t, row: [state(t, wrapped(row - [[1.5], [0], [0]], low))]))
    assert_allclose(np.diff(block.position, axis=0), np.diff(TRUE[:, POSITION], axis=0), atol=1e-9)
    assert not found


def test_short_arrays_and_nan_are_missing_values():
    def driver(t, row):
        velocity = [NAN, *row[VELOCITY, 1:]]
        return [(t, joint_state(t, NAMES.tolist(), row[POSITION], velocity, row[EFFORT, :2]))]

    expected = TRUE.copy()
    expected[:, VELOCITY, 0] = expected[:, EFFORT, 2:] = NAN
    block, found = take_in(sent(driver))
    assert_array_equal(signals(block), expected)
    assert not found


def test_a_driver_that_starts_as_nan():
    block, found = take_in(sent(lambda t, row: [state(t, row * (1 if t >= T[20] else NAN))]))
    assert_array_equal(signals(block), TRUE[20:])
    assert not found


@pytest.mark.parametrize("arrays", [(), ([0] * 4, [0] * 4)])
@pytest.mark.parametrize("lead", [-0.004, 0.0, 0.004])
def test_a_second_publisher_of_zeros_is_left_out_and_named(arrays, lead):
    messages = [zeros(t + lead, *arrays) for t in T[::10]] + sent(HARMLESS["plain"])
    block, found = take_in(sorted(messages, key=lambda each: each[0]))
    assert_array_equal(signals(block), TRUE)
    assert list(found) == ["zero_publisher"]


def test_a_robot_that_really_stands_at_zero_is_believed():
    block, found = take_in([zeros(t, [0] * 4, [0] * 4) for t in T])
    assert (len(block), found) == (len(T), {})


@pytest.mark.parametrize(
    ("value", "kind", "from_row"),
    [(-3.49e-308, "effort_uninitialised", 0), (2.5, "effort_frozen", 60), (0, "effort_frozen", 60)],
)
def test_a_dead_effort_is_missing_and_named(value, kind, from_row):
    rows = TRUE.copy()
    rows[:, EFFORT, 1] = value
    block, found = take_in([state(t, row) for t, row in zip(T, rows, strict=True)])
    assert np.isnan(block.effort[from_row:, 1]).all()
    assert_array_equal(block.effort[:, 0], TRUE[:, EFFORT, 0])
    assert list(found) == [kind]
    assert "effort of b is" in found[kind].message


def test_a_servos_coarse_counts_are_not_frozen():
    steps = np.array([[1.5e-3], [0.024], [1.0]])
    block, found = take_in(sent(lambda t, row: [state(t, np.round(row / steps) * steps)]))
    assert np.isfinite(block.effort).all()
    assert not found


@pytest.mark.parametrize("stamp", [1.0, EPOCH - 100, EPOCH + 100, 2e9])
@pytest.mark.parametrize("row", [1, 150])
def test_one_stray_stamp_costs_only_itself(stamp, row):
    messages = sent(HARMLESS["plain"])
    messages[row] = state(T[row], TRUE[row], stamp=stamp)
    block, found = take_in(messages)
    assert np.isin(T[2:].round(3), block.t.round(3)).sum() == len(T) - 2 - (row > 1)
    assert T[0] <= block.t.min() < block.t.max() <= T[-1]
    assert list(found) == ["stray_stamp"]


def test_a_looped_bag_passes_whole():
    block, found = take_in(sent(HARMLESS["plain"]) * 2)
    assert_array_equal(signals(block), np.concatenate([TRUE, TRUE]))
    assert not found  # The stream names the jump.


def test_a_stamp_that_stands_still_is_named():
    block, found = take_in(sent(lambda t, row: [state(t, row, stamp=EPOCH)]) * 4)
    assert len(block) == 1
    assert list(found) == ["stamp_frozen"]


def test_garbage_costs_its_row_and_is_named():
    block, found = take_in(sent(lambda t, row: [state(t, row * (1e293 if t == T[9] else 1))]))
    assert_array_equal(signals(block), np.delete(TRUE, 9, 0))
    assert list(found) == ["broken_values"]


def in_air(t, celsius):
    """The clean samples of a robot with this ambient temperature, and the kinds of finding."""
    cleaner, position = Cleaner(CONFIG, [True] * 4), np.ones((len(t), 4))
    block = JointBlock.of(t, 4, position=position, ambient_temperature=celsius)
    clean = JointBlock.join(
        [cleaner.clean(block[:100]), cleaner.clean(block[100:]), cleaner.flush()]
    )
    return clean, [finding.kind for finding in cleaner.findings()]


def test_an_ambient_temperature_holds_for_ten_minutes():
    seconds = np.arange(0, 700, 0.25)
    block, kinds = in_air(EPOCH + seconds, np.where(seconds == 0, -25.0, NAN))
    assert_array_equal(block.ambient_temperature, np.where(seconds < 600, -25, NAN))
    assert not kinds


@pytest.mark.parametrize("reading", [293.15, -127, np.inf])
def test_an_implausible_ambient_temperature_costs_no_sample_and_is_named(reading):
    block, kinds = in_air(T, np.where(np.arange(len(T)) % 2, reading, NAN))
    assert (len(block), kinds) == (len(T), ["ambient_implausible"])
    assert np.isnan(block.ambient_temperature).all()


def test_a_finding_clears_once_the_data_has_been_good_for_a_while():
    cleaner = Cleaner(CONFIG, [True] * 4)
    cleaner.clean(JointBlock.of(T, 4, position=TRUE[:, 0], effort=TRUE[:, 2] * 1e-308))
    assert cleaner.findings()
    cleaner.clean(JointBlock.of(T + 20, 4, position=TRUE[:, 0], effort=TRUE[:, 2]))
    assert not cleaner.findings()


MISHAPS = [
    *HARMLESS.values(),
    lambda t, row: [],
    lambda t, row: [zeros(t), state(t, row)],
    lambda t, row: [state(t, row, [1])],
    lambda t, row: [state(t, wrapped(row, -np.pi))],
    lambda t, row: [state(t, row * [[1], [NAN], [1e-308]])],
    lambda t, row: [state(t, row * [[1], [1], [0]])],
    lambda t, row: [state(t, row * [[NAN], [NAN], [1]])],
    lambda t, row: [state(t, row * np.inf)],
    lambda t, row: [state(t, row, stamp=t - 0.03)],
    lambda t, row: [state(t, row, stamp=t - 1000)],
    lambda t, row: [state(t, row, stamp=t + 1000)],
]


@settings(max_examples=120)
@given(st.integers(0, 2**32))
def test_any_mix_of_mishaps_gives_one_sound_answer_live_and_in_replay(seed):
    rng = np.random.default_rng(seed)
    drivers = np.repeat(rng.choice(MISHAPS, 60), rng.choice([1, 1, 2, 9], 60))[:100]
    messages = [m for f, t, row in zip(drivers, T, TRUE, strict=False) for m in f(t, row)]
    replayed, _ = take_in(messages, batch=len(messages))
    live, _ = take_in(messages, batch=int(rng.integers(1, 20)))
    for name, values in vars(replayed).items():
        assert_array_equal(vars(live)[name], values, name)
    steps = np.diff(live.t)
    assert ((steps > 0) | (steps < -GAP)).all()
    assert not (abs(signals(live)) > 20).any()
    travel = abs(np.diff(live.position, axis=0))[(steps > 0) & (steps <= GAP)]
    assert not (travel > 1).any()


@pytest.mark.parametrize("batch", [1, 7, 300])
def test_stamps_in_whole_seconds_are_spread_however_the_rows_come(batch):
    block, found = take_in(sent(lambda t, row: [state(t, row, stamp=t // 1)]), batch)
    assert_array_equal(signals(block)[1:], TRUE[100:])  # The first second may be a part of one.
    assert_allclose(block.t[1:], T[100:], rtol=0, atol=1e-6)
    assert list(found) == ["coarse_stamps"]
