"""One recording gives the same samples in every form of bag, and a damaged one what is left."""

import shutil
import sqlite3
import struct
from contextlib import closing, suppress

import numpy as np
import pytest
from bagging import (
    joint_state,
    joint_states,
    message,
    nanoseconds,
    point_cloud,
    serialized,
    temperature,
    write_bag,
    write_ros1_bag,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType, Writer
from numpy.testing import assert_allclose, assert_array_equal
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from table_files import EPOCH, read, robot

from twin_node.common.errors import RecordingError
from twin_node.inputs.recordings import open_recording

T = EPOCH + np.arange(3000) / 500
VALUES = np.random.default_rng(0).normal(size=(3, len(T), 2))


def contents(rows=slice(None), topic="/joint_states"):
    return list(joint_states("ab", T[rows], *VALUES[:, rows], topic))


def assert_begins_right(block):
    assert_allclose(block.t, T[: len(block)], rtol=0, atol=1e-6)
    assert_array_equal([block.position, block.velocity, block.effort], VALUES[:, : len(block)])


def assert_whole(path):
    block, findings = read(path)
    assert (len(block), findings) == (len(T), [])
    assert_begins_right(block)


def write_mcap(path, triples, **options):
    """With the format's own library, which rosbag2 uses too."""
    with path.open("wb") as file:
        writer, channels = Writer(file, **{"chunk_size": 20_000, **options}), {}
        writer.start("ros2")
        for t, topic, content in triples:
            if topic not in channels:
                schema = writer.register_schema(content.__msgtype__, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], nanoseconds(t), serialized(content), 0)
        writer.finish()
    return path


def data_file(folder):
    (file,) = (each for each in folder.iterdir() if each.name != "metadata.yaml")
    return file


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", [None, "file", "message"])
def test_a_folder_its_metadata_or_its_bare_file(tmp_path, storage, compression):
    folder = write_bag(tmp_path / "bag", contents(), storage, compression)
    assert_whole(folder)
    assert_whole(folder / "metadata.yaml")
    odd = tmp_path / "what? #1 100%"
    odd.mkdir()
    shutil.copy(data_file(folder), odd)
    assert_whole(odd)
    assert_whole(data_file(odd))


@pytest.mark.parametrize("compression", [None, "bz2", "lz4"])
def test_ros1(tmp_path, compression):
    assert_whole(write_ros1_bag(tmp_path / "run.bag", contents(), compression))


MCAP_FORMS = {
    "zstd": {},
    "lz4": {"compression": CompressionType.LZ4},
    "plain": {"compression": CompressionType.NONE},
    "no chunks": {"use_chunking": False},
    "no statistics": {"use_statistics": False},
    "no schemas in the summary": {"repeat_schemas": False},
    "no summary": {
        "index_types": IndexType.NONE,
        **dict.fromkeys(["repeat_channels", "repeat_schemas", "use_statistics"], False),
    },
}


@pytest.mark.parametrize("form", MCAP_FORMS)
def test_every_layout_of_mcap(tmp_path, form):
    assert_whole(write_mcap(tmp_path / "run.mcap", contents(), **MCAP_FORMS[form]))


def test_topics_written_one_after_the_other_are_read_by_time(tmp_path):
    path = write_mcap(tmp_path / "run.mcap", contents() + contents(topic="/twin/reference"))
    block, _ = read(path)
    assert np.mean(block.reference_position == VALUES[0]) > 0.99  # But where batches part.


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_split_bag_is_read_in_the_recorders_order(tmp_path, storage):
    folder = tmp_path / "bag"
    folder.mkdir()
    for part in range(12):
        rows = slice(250 * part, 250 * (part + 1))
        file = data_file(write_bag(tmp_path / f"part{part}", contents(rows), storage))
        file.rename(folder / f"bag_{part}{file.suffix}")
    (folder / f"bag_12{file.suffix}").touch()
    assert_whole(folder)


@pytest.mark.parametrize("form", ["zstd", "lz4", "plain", "no chunks", "sqlite3", "zstd file"])
@pytest.mark.parametrize("padding", [b"", bytes(4096)], ids=["cut", "zeros after a power cut"])
def test_a_bag_cut_short_gives_all_before_the_cut(tmp_path, form, padding):
    if form in MCAP_FORMS:
        path = write_mcap(tmp_path / "run.mcap", contents(), **MCAP_FORMS[form])
    elif form == "sqlite3":
        path = data_file(write_bag(tmp_path / "bag", contents(), "sqlite3"))
    else:
        path = data_file(write_bag(tmp_path / "bag", contents(), "mcap", "file"))
    whole = path.read_bytes()
    path.write_bytes(whole[: int(0.7 * len(whole)) // 4096 * 4096] + padding)
    block, findings = read(path)
    assert 0.4 * len(T) < len(block) < len(T)
    assert_begins_right(block)
    assert [(f.kind, path.name in f.message) for f in findings] == [("damaged_bag", True)]


def test_a_killed_recorders_write_ahead_log_is_read_and_left_alone(tmp_path):
    file = data_file(write_bag(tmp_path / "bag", contents(slice(1000)), "sqlite3"))
    with closing(sqlite3.connect(file)) as recorder:
        recorder.executescript("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0")
        rows = [(nanoseconds(t), serialized(m)) for t, _, m in contents(slice(1000, None))]
        recorder.executemany("INSERT INTO messages VALUES (NULL, 1, ?, ?)", rows)
        recorder.commit()
        killed = shutil.copytree(tmp_path / "bag", tmp_path / "killed")
    before = {each: each.read_bytes() for each in killed.iterdir()}
    assert_whole(killed)
    assert before == {each: each.read_bytes() for each in killed.iterdir()}


@pytest.mark.parametrize("form", ["zstd", "lz4", "plain"])
def test_a_damaged_chunk_costs_only_itself(tmp_path, form):
    path = write_mcap(tmp_path / "run.mcap", contents(), **MCAP_FORMS[form])
    data = bytearray(path.read_bytes())
    data[data.index(VALUES[0, 1500].tobytes()) if form == "plain" else 3000] ^= 0xFF
    path.write_bytes(data)
    block, (finding,) = read(path)
    assert 0.9 * len(T) < len(block) < len(T)
    assert_array_equal(block.effort, VALUES[2, np.rint((block.t - EPOCH) * 500).astype(int)])
    assert finding.kind == "damaged_bag"


@pytest.mark.parametrize("form", ["zstd", "plain"])
def test_a_bag_cut_within_its_only_chunk(tmp_path, form):
    path = write_mcap(tmp_path / "run.mcap", contents(), chunk_size=2**20, **MCAP_FORMS[form])
    path.write_bytes(path.read_bytes()[:140_000])
    block, (finding,) = read(path)
    assert (len(block) > 500, finding.kind) == (True, "damaged_bag")
    assert_begins_right(block)


def test_a_damaged_index_costs_nothing(tmp_path):
    path = write_mcap(tmp_path / "run.mcap", contents())
    with path.open("rb") as file:
        chunk = make_reader(file).get_summary().chunk_indexes[3]
    place = struct.pack("<QQ", chunk.chunk_start_offset, chunk.chunk_length)
    path.write_bytes(path.read_bytes().replace(place, bytes(16)))
    assert_whole(path)


def test_a_hole_in_a_chunk_without_a_checksum_is_named(tmp_path):
    path = write_mcap(tmp_path / "run.mcap", contents(), enable_crcs=False, **MCAP_FORMS["plain"])
    whole = path.read_bytes()
    path.write_bytes(whole[:4096] + bytes(4096) + whole[8192:])
    block, findings = read(path)
    assert 0.9 * len(T) < len(block) < len(T)
    assert "damaged_bag" in [finding.kind for finding in findings]


@pytest.fixture(scope="module")
def small_bags(tmp_path_factory):
    folder, few = tmp_path_factory.mktemp("small"), contents(slice(20))
    files = [write_mcap(folder / f"{n}.mcap", few, **form) for n, form in MCAP_FORMS.items()]
    files += [data_file(write_bag(folder / "db", few, "sqlite3"))]
    return [*files, write_ros1_bag(folder / "old.bag", few)]


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_any_damage_gives_samples_or_a_plain_error(small_bags, seed):
    rng = np.random.default_rng(seed)
    source = small_bags[rng.integers(len(small_bags))]
    data = bytearray(source.read_bytes())
    for at in rng.integers(len(data), size=3):
        data[at : at + rng.integers(9)] = rng.bytes(rng.integers(9))
    path = source.with_name("damaged" + source.suffix)
    path.write_bytes(data)
    with suppress(RecordingError):
        assert read(path)[0].position.shape[1] == 2


def test_vibration_comes_in_batches_beside_its_motion(tmp_path):
    samples = np.random.default_rng(1).normal(size=(60, 100, 3)).astype(np.float32)
    starts = EPOCH + np.arange(60) / 10
    clouds = [(t + 0.1, "/shake", point_cloud(t, x)) for t, x in zip(starts, samples, strict=True)]
    path = write_bag(tmp_path / "bag", sorted(contents() + clouds, key=lambda each: each[0]))
    config = robot(vibration={"s": {"joint": "a", "topic": "shake", "rate_hz": 1000}})
    recording = open_recording(path, config)
    batches = list(recording.batches())
    assert (recording.start, recording.progress) == (EPOCH, 1)
    assert_array_equal([chunk.samples for batch in batches for chunk in batch.chunks], samples)
    assert max(np.ptp(batch.joints.t) for batch in batches if len(batch.joints)) <= 1.001


def test_a_namespace_is_found_and_two_are_not_guessed(tmp_path):
    assert_whole(write_bag(tmp_path / "one", contents(topic="/left/joint_states")))
    both = contents(slice(5), "/left/joint_states") + contents(slice(5, 9), "/right/joint_states")
    path = write_bag(tmp_path / "two", both)
    with pytest.raises(RecordingError, match="/left/joint_states, /right/joint_states"):
        read(path)
    assert len(read(path, robot(topics={"joint_states": "/right/joint_states"}))[0]) == 4


@pytest.mark.parametrize(
    ("triples", "cause"),
    [
        (list, "holds no messages"),
        (lambda: [(EPOCH, "/joint_states", joint_state(EPOCH, ["x"], [1]))], "Its joints are x"),
        (lambda: contents(slice(2), "/state"), r"holds /state \(sensor_msgs/msg/JointState"),
        (lambda: [(EPOCH, "/joint_states", message("std_msgs/String", ""))], "is a std_msgs"),
    ],
)
def test_a_bag_with_nothing_configured_says_what_it_has(tmp_path, triples, cause):
    with pytest.raises(RecordingError, match=f"run: .*{cause}"):
        read(write_bag(tmp_path / "run", triples()))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("run.mcap", b"", "it is empty"),
        ("run.db3", b"\x01" * 999, "does not begin like"),
        ("run.bag", b"#ROSBAG V2.0\n" + bytes(99), "rosbag reindex"),
    ],
)
def test_what_is_no_bag_is_refused_by_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RecordingError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["hebi_ros2_bag", "hebi_ros1.bag", "panda_at_rest_ros1.bag"])
def test_real_bags_agree_with_rosbags(measured, name):
    path = measured / "logs" / name
    with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as bag:
        wanted = [each for each in bag.connections if each.topic.endswith("/joint_states")]
        states = [bag.deserialize(raw, each.msgtype) for each, _, raw in bag.messages(wanted)]
    block, findings = read(path, robot(states[0].name))
    assert_array_equal(block.position, [state.position for state in states])
    assert_array_equal(block.effort, [state.effort for state in states])
    assert not findings


def test_the_ambient_temperature_of_the_hall_reaches_a_robot_in_a_namespace(tmp_path):
    air = (T[0], "/ambient_temperature", temperature(0, "hall", 11.0))
    block, findings = read(write_bag(tmp_path / "bag", [air, *contents(topic="/arm/joint_states")]))
    assert (block.ambient_temperature[1], findings) == (11, [])


@pytest.mark.parametrize(
    ("topics", "level"), [({}, "info"), ({"ambient_temperature": "ambient_temperature"}, "warning")]
)
def test_another_type_on_the_ambient_topic_warns_only_if_it_was_named(tmp_path, topics, level):
    other = (T[0], "/ambient_temperature", joint_state(0, "x"))
    block, findings = read(write_bag(tmp_path / "bag", [other, *contents()]), robot(topics=topics))
    assert (len(block), [each.level for each in findings]) == (len(T), [level])
