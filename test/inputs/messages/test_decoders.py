"""The twin's own decoders against rosbags', on any message and on any damage to one."""

import numpy as np
import pytest
from bagging import header, joint_state, message, point_cloud, serialized, types
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from table_files import EPOCH, robot

from twin_node.inputs.messages.collector import Collector
from twin_node.inputs.messages.fast import ReplyWriter, StateReader
from twin_node.inputs.messages.inputs import IMU, JOINT_STATE, MULTI_ARRAY, POINT_CLOUD

JOINTS = ("a", "bb", "elbow_é")
CONFIG = robot(JOINTS, vibration={"s": {"joint": "a", "topic": "shake", "rate_hz": 1000}})

numbers = st.lists(st.floats(), max_size=6)
states = st.builds(
    joint_state,
    st.floats(1, 2e9),
    st.lists(st.sampled_from([*JOINTS, "b", "cc", "finger", ""]), unique=True),
    numbers,
    numbers,
    numbers,
    st.text("xyz", max_size=9),
)
raw_states = st.builds(serialized, states, st.booleans())


def ordinary(raw):
    """The stamp in ns, and (position velocity effort, joints); None if it has nothing on them."""
    state = types().deserialize_cdr(raw, JOINT_STATE)
    arrays = state.position, state.velocity, state.effort
    named = [dict(zip(state.name, values, strict=False)) for values in arrays]
    if not any(joint in values for values in named for joint in JOINTS):
        return None
    stamp = state.header.stamp.sec * 10**9 + state.header.stamp.nanosec
    return stamp, np.array([[values.get(joint, np.nan) for joint in JOINTS] for values in named])


def collect(raws, kind=JOINT_STATE):
    collector = Collector(CONFIG)
    source = collector.inputs[0 if kind == JOINT_STATE else -1]
    collector.extend(source, kind, list(raws), [EPOCH] * len(raws))
    return collector.take()


@settings(max_examples=150)
@given(st.lists(raw_states, max_size=6))
def test_a_batch_decodes_as_its_messages_do(raws):
    expected, block = [each for raw in raws if (each := ordinary(raw))], collect(raws).joints
    assert len(block) == len(expected)
    for row, (stamp, values) in enumerate(expected):
        assert block.t[row] == pytest.approx(stamp / 1e9, abs=1e-6)
        assert_array_equal([block.position[row], block.velocity[row], block.effort[row]], values)


@settings(max_examples=150)
@given(st.lists(raw_states, max_size=6))
def test_the_fast_reader_agrees_whatever_it_read_before(raws):
    reader = StateReader(JOINTS)
    for raw in raws * 2:
        read, expected = reader.read(raw), ordinary(raw)
        assert (read is None) == (expected is None)
        if expected:
            assert read[0] == expected[0]
            assert_array_equal(read[1:], expected[1][:2])


def test_messages_of_one_size_with_other_names_are_told_apart():
    orders = [("a", "bb"), ("bb", "a"), ("a", "cc")]
    raws = [serialized(joint_state(EPOCH, names, [1, 2])) for names in orders]
    assert len(set(map(len, raws))) == 1
    expected, reader = [[1, 2], [2, 1], [1, np.nan]], StateReader(JOINTS)
    assert_array_equal(collect(raws).joints.position[:, :2], expected)
    assert_array_equal([reader.read(raw)[1][:2] for raw in raws], expected)


@given(st.lists(st.text("abé_", max_size=9), min_size=1, max_size=5), st.integers(0, 2 * 10**18))
def test_a_reply_is_an_ordinary_message(names, stamp):
    efforts = np.arange(len(names)) - 0.5
    raw = ReplyWriter(names).write(stamp, (efforts / 7).tobytes(), efforts.tobytes())
    reply = types().deserialize_cdr(raw, JOINT_STATE)
    assert (reply.header.stamp.sec, reply.header.stamp.nanosec) == divmod(stamp, 10**9)
    assert (reply.name, len(reply.velocity)) == (names, 0)
    assert_array_equal([reply.position, reply.effort], [efforts / 7, efforts])


def multi_array(data, *sizes):
    dimensions = [message("std_msgs/MultiArrayDimension", "", size, 0) for size in sizes]
    layout = message("std_msgs/MultiArrayLayout", dimensions, 0)
    return message("std_msgs/Float32MultiArray", layout, np.ravel(data).astype(np.float32))


def imu(t, acceleration):
    turn, cov = message("geometry_msgs/Quaternion", 0, 0, 0, 1), np.zeros(9)
    rate, felt = (message("geometry_msgs/Vector3", *each) for each in ((7, 8, 9), acceleration))
    return message("sensor_msgs/Imu", header(t, "imu"), turn, cov, rate, cov, felt, cov)


SAMPLES = np.arange(30, dtype=np.float32).reshape(10, 3)


@given(st.permutations("xyzi"), st.sampled_from(["<f4", ">f4", "<f8"]), st.integers(0, 5))
def test_a_cloud_gives_x_y_z_however_it_is_laid_out(order, dtype, padding):
    points = np.zeros(10, [("pad", f"V{padding}"), *((name, dtype) for name in order)])
    points["x"], points["y"], points["z"] = SAMPLES.T
    kind = 7 if dtype.endswith("4") else 8
    fields = [
        message("sensor_msgs/PointField", n, points.dtype.fields[n][1], kind, 1) for n in order
    ]
    layout = 2, 5, fields, dtype[0] == ">", points.itemsize, 5 * points.itemsize
    data = np.frombuffer(points.tobytes(), np.uint8)
    cloud = message("sensor_msgs/PointCloud2", header(EPOCH - 1), *layout, data, True)
    (chunk,) = collect([serialized(cloud)], POINT_CLOUD).chunks
    assert (chunk.sensor, chunk.t) == ("s", EPOCH - 1)
    assert_array_equal(chunk.samples, SAMPLES)


def test_an_array_has_no_stamp_so_it_ends_when_it_arrives():
    forms = [multi_array(SAMPLES, 10, 3), multi_array(SAMPLES.T, 3, 10), multi_array(SAMPLES[:, 0])]
    chunks = collect([*map(serialized, forms)], MULTI_ARRAY).chunks
    for chunk, expected in zip(chunks, [SAMPLES, SAMPLES, SAMPLES[:, :1]], strict=True):
        assert_array_equal(chunk.samples, expected)
        assert chunk.t == pytest.approx(EPOCH - 0.009, abs=1e-6)


def test_imu_samples_are_joined_up_to_a_lost_one():
    raws = [serialized(imu(EPOCH + i / 1000, row)) for i, row in enumerate(SAMPLES) if i != 4]
    before, after = collect(raws, IMU).chunks
    assert_array_equal(before.samples, SAMPLES[:4])
    assert_array_equal(after.samples, SAMPLES[5:])


@pytest.mark.parametrize("frame", [b"\0\0\0\0\0\0\0\0", b"\4\0\0\0\xe9t\xe9\0"])
def test_an_odd_frame_name_and_padding_cost_no_message(frame):
    raw = serialized(imu(EPOCH, (1, 2, 3)))
    (chunk,) = collect([raw[:12] + frame + raw[20:] + bytes(16)], IMU).chunks
    assert (chunk.t, chunk.samples.tolist()) == (EPOCH, [[1, 2, 3]])


def test_the_messages_own_byte_order_is_not_that_of_its_points():
    for content in (point_cloud(EPOCH, SAMPLES), multi_array(SAMPLES, 10, 3)):
        (chunk,) = collect([serialized(content, little_endian=False)], content.__msgtype__).chunks
        assert_array_equal(chunk.samples, SAMPLES)


@settings(max_examples=400)
@given(st.integers(0, 3), st.integers(0, 2**32))
def test_damaged_bytes_never_raise_nor_spoil_the_next_message(which, seed):
    state = joint_state(EPOCH, JOINTS, *SAMPLES[:3])
    good = [state, point_cloud(EPOCH, SAMPLES), multi_array(SAMPLES, 10, 3), imu(EPOCH, (1, 2, 3))]
    raw, rng = serialized(good[which]), np.random.default_rng(seed)
    at = rng.integers(len(raw))
    bad = raw[:at] + rng.bytes(rng.integers(5)) + raw[at + rng.choice([1, 4, 999]) :]
    batch = collect([bad, raw], good[which].__msgtype__)
    if which:
        assert batch.chunks
        assert all(np.isfinite(chunk.samples).all() for chunk in batch.chunks)
    else:
        reader = StateReader(JOINTS)
        reader.read(bad)
        assert_array_equal(reader.read(raw)[1], SAMPLES[0])
        assert_array_equal(batch.joints.effort[-1], SAMPLES[2])
