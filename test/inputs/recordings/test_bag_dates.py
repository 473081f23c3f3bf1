"""Stamps that count from boot, or in simulated time, get the dates of the recorder or `--start`."""

import numpy as np
import pytest
from bagging import joint_state, point_cloud, serialized, temperature, write_bag, write_ros1_bag
from numpy.testing import assert_allclose, assert_array_equal
from table_files import EPOCH, read, robot

from twin_node.common.errors import RecordingError
from twin_node.inputs.messages.inputs import JOINT_STATE, inputs_of
from twin_node.inputs.recordings import open_recording
from twin_node.inputs.recordings.bags.pages import Topic
from twin_node.inputs.recordings.bags.stamps import with_dates
from twin_node.inputs.recordings.dating import Dating

T = np.arange(400) / 100
LATENCY = np.random.default_rng(0).uniform(0, 0.004, len(T)) * (np.arange(len(T)) != 3)
SENSOR = {"vibration": {"s": {"joint": "a", "topic": "shake", "rate_hz": 100}}}


def states(stamps, received, topic="/joint_states", names="ab"):
    """Each position is its message's number."""
    pairs = enumerate(zip(stamps, received, strict=True))
    return [(at, topic, joint_state(t, names, [row] * len(names))) for row, (t, at) in pairs]


def bag(folder, *topics, write=write_bag):
    contents = sorted((each for topic in topics for each in topic), key=lambda each: each[0])
    return write(folder / "run.bag" if write is write_ros1_bag else folder / "run", contents)


def assert_times(t, expected):
    assert_allclose(t - EPOCH, expected, rtol=0, atol=2e-6)


@pytest.mark.parametrize("write", [write_bag, write_ros1_bag])
def test_the_recorder_gives_the_date_and_the_stamps_the_spacing(tmp_path, write):
    path = bag(tmp_path, states(500 + T, EPOCH + T + LATENCY), write=write)
    block, findings = read(path, start=EPOCH + 999)
    assert_times(block.t, T)
    assert (open_recording(path, robot()).start, findings) == (block.t[0], [])


@pytest.mark.parametrize("boot", [500, 7000, EPOCH], ids=["shared", "its own", "dated"])
def test_other_topics_stay_aligned_whatever_their_clock(tmp_path, boot):
    late = 0.03 * (boot == 500)  # On a shared clock, latency must not matter.
    samples = np.ones((50, 1))
    path = bag(
        tmp_path,
        states(500 + T, EPOCH + T + LATENCY),
        states(boot + T, EPOCH + T + late, "/twin/reference"),
        [(EPOCH + t + 0.5 + late, "/shake", point_cloud(boot + t, samples)) for t in T[::50]],
        [(EPOCH + t, "/joint_temperatures", temperature(3 + t, "a", 40.0)) for t in T[::100]],
    )
    batches = list(open_recording(path, robot(**SENSOR)).batches())
    assert_times(np.array([chunk.t for each in batches for chunk in each.chunks]), T[::50])
    block, _ = read(path)
    assert_array_equal(block.reference_position, block.position)
    assert (block.temperature[:, 0] == 40).all()


@pytest.mark.parametrize("again", [20, 500, 560], ids=["earlier", "the same", "later"])
def test_a_reboot_within_a_bag(tmp_path, again):
    stamps, times = np.append(500 + T, again + T), np.append(T, 100 + T)
    received = EPOCH + times + np.tile(LATENCY, 2)
    reference = states(stamps, received + 0.01, "/twin/reference")
    block, findings = read(bag(tmp_path, states(stamps, received), reference))
    assert_times(block.t, times)
    assert_array_equal(block.reference_position, block.position)
    assert not findings


def test_two_publishers_that_booted_at_different_times(tmp_path):
    path = bag(
        tmp_path,
        states(500 + T, EPOCH + T, names="a"),
        states(497 + T, EPOCH + T + 0.001, names="b"),
    )
    assert_times(read(path)[0].t, np.repeat(T, 2) + np.tile([0, 0.001], len(T)))


@pytest.mark.parametrize(
    "received",
    [5 * T, np.where(T < 2, T, T + 600), np.where(T < 1, T, 9 + T / 100)],
    ids=["slow simulation", "paused simulation", "stalled recorder"],
)
def test_stamps_that_go_on_keep_their_spacing(tmp_path, received):
    block, findings = read(bag(tmp_path, states(1 + T, EPOCH + received)))
    assert_times(block.t, T)
    assert not findings


def test_a_fast_simulation_that_is_reset_never_overlaps_itself_and_is_warned_of(tmp_path):
    received = EPOCH + np.append(T, 4 + T) / 10
    block, (finding,) = read(bag(tmp_path, states(np.tile(1 + T, 2), received)))
    steps = np.diff(block.t)
    assert_allclose(np.delete(steps, len(T) - 1), 0.01, atol=2e-6)
    assert steps[len(T) - 1] > 1
    assert (finding.level, "faster than the recorder" in finding.message) == ("warning", True)


@pytest.mark.parametrize(
    ("stamps", "received"),
    [(T, T), (30 + T, 30 + T.round(1)), (500 + T, 9000 + T + LATENCY), (0 * T, 12 + T)],
    ids=["simulated from zero", "a coarse /clock", "two boots", "unstamped"],
)
def test_with_no_date_at_all_it_takes_start_or_asks_for_it(tmp_path, stamps, received):
    path = bag(tmp_path, states(stamps, received))
    assert_times(read(path, start=EPOCH)[0].t, T)
    assert open_recording(path, robot(), EPOCH).start == pytest.approx(EPOCH, abs=1e-6)
    with pytest.raises(RecordingError, match=r"run: it begins at .* simulated time.*--start"):
        read(path)


def test_a_start_that_no_stamp_can_hold_is_refused(tmp_path):
    with pytest.raises(RecordingError, match=r"run: .*past 2038.*--start"):
        read(bag(tmp_path, states(1 + T, 1 + T)), start=4e9)


def test_dated_stamps_are_kept_whatever_the_recorder_says(tmp_path):
    assert_times(read(bag(tmp_path, states(EPOCH + T, 12 + T)))[0].t, T)


def test_big_endian_messages_are_dated_and_broken_ones_left_alone():
    topic = Topic("/joint_states", JOINT_STATE)
    raws = [serialized(joint_state(5.25, "a"), little_endian=False), b"\0\1", b"\7" * 40]
    routes = {topic: inputs_of(robot())[0]}
    ((_, dated, _),) = with_dates([(topic, raws, [EPOCH] * 3)], routes, robot(), Dating())
    assert dated == [serialized(joint_state(EPOCH, "a"), little_endian=False), *raws[1:]]
