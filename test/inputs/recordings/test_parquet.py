"""Parquet: LeRobot's datasets, and tables of any other logger."""

import json
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from table_files import EPOCH, read, robot

from twin_node.common.errors import RecordingError
from twin_node.inputs.recordings import open_recording
from twin_node.inputs.recordings.tables import named_joints, parquet

FRAMES = 30
T = np.arange(FRAMES) / 30
WAVE = np.column_stack([np.sin(6 * T), T / T[-1]])  # Its largest value is 1.
RADIANS = {"angle_unit": "rad"}


def episode(number, state=WAVE, **features):
    vectors = {"action": state + 1, "observation.state": state}
    vectors |= {f"observation.{name}": values for name, values in features.items()}
    return pl.DataFrame(
        {
            **{name: values.astype(np.float32) for name, values in vectors.items()},
            "observation.images.top": [{"bytes": b"\x89PNG", "path": "0.png"}] * FRAMES,
            "timestamp": T.astype(np.float32),
            "frame_index": np.arange(FRAMES),
            "episode_index": np.full(FRAMES, number),
        }
    )


def dataset(folder, files, names=("a.pos", "b.pos"), name="file-{:03}.parquet"):
    (data := folder / "data" / "chunk-000").mkdir(parents=True)
    for number, frame in enumerate(files):
        frame.write_parquet(data / name.format(number))
    (folder / "meta" / "episodes").mkdir(parents=True)
    pl.DataFrame({"length": [1]}).write_parquet(folder / "meta" / "episodes" / "file-000.parquet")
    features = {"observation.state": {"dtype": "float32", "names": names}}
    (folder / "meta" / "info.json").write_text(json.dumps({"fps": 30, "features": features}))
    return folder


@pytest.mark.parametrize("version", [2, 3])
def test_episodes_follow_each_other_with_a_pause_between(tmp_path, monkeypatch, version):
    monkeypatch.setattr(parquet, "MOST_CELLS", 0)
    monkeypatch.setattr(parquet, "BATCH_ROWS", 25)
    episodes = [episode(number) for number in range(3)]
    if version == 2:
        lists = pl.col("observation.state").cast(pl.List(pl.Float32))
        files = [each.with_columns(lists) for each in episodes]
        path = dataset(tmp_path, files, name="episode_{:06}.parquet")
    else:
        path = dataset(tmp_path, [pl.concat(episodes[:2]), episodes[2]])
    block, findings = read(path, robot(table=RADIANS), EPOCH)
    assert_allclose(block.t - EPOCH, np.hstack([T + n * (T[-1] + 5) for n in range(3)]), atol=1e-5)
    assert_allclose(block.position, np.tile(WAVE, (3, 1)), atol=1e-6)
    assert np.isnan([block.effort, block.reference_position]).all()
    assert not findings
    with pytest.raises(RecordingError, match="--start"):
        read(path)


@pytest.mark.parametrize(
    "names",
    [["b.pos", "a.pos"], ["b", "a"], [["b", "a"]], {"motors": ["b", "a"]}, {"a": 1, "b": 0}],
)
def test_a_file_finds_its_names_in_every_spelling(tmp_path, names):
    (path,) = dataset(tmp_path, [episode(0)], names).glob("data/*/*")
    assert_allclose(read(path, start=EPOCH)[0].position, WAVE[:, ::-1], atol=1e-6)
    assert named_joints(path) == named_joints(tmp_path) == ["b", "a"]


def test_velocity_and_effort_within_the_state_or_beside_it(tmp_path):
    names = [f"{joint}.{part}" for part in ("pos", "vel", "torque") for joint in "ab"]
    within = dataset(tmp_path / "in", [episode(0, np.hstack([WAVE, 2 * WAVE, 3 * WAVE]))], names)
    beside = dataset(tmp_path / "by", [episode(0, velocity=2 * WAVE, effort=3 * WAVE)])
    config = robot({"a": None, "b": {"type": "prismatic"}}, table={"angle_unit": "deg"})
    for path in (within, beside):
        block, _ = read(path, config, EPOCH)
        si = WAVE * [np.pi / 180, 1]
        assert_allclose([block.position, block.velocity], [si, 2 * si], atol=1e-6)
        assert_allclose(block.effort, 3 * WAVE, atol=1e-6)


@pytest.mark.parametrize(("largest", "unit", "size"), [(3, "rad", 1), (170, "deg", np.pi / 180)])
def test_the_unit_is_told_from_the_whole_dataset_and_said(tmp_path, largest, unit, size):
    path = dataset(tmp_path, [episode(0), episode(1, largest * WAVE)])
    block, (finding,) = read(path, start=EPOCH)
    assert_allclose(block.position, np.vstack([WAVE, largest * WAVE]) * size, atol=1e-6)
    assert f"taken as {unit}" in finding.message


@pytest.mark.parametrize("largest", [60, 100, 4095])
def test_what_may_be_normalised_is_refused_until_it_is_mapped(tmp_path, largest):
    path = dataset(tmp_path, [episode(0, largest * WAVE)])
    with pytest.raises(RecordingError, match=r"normalised.*angle_unit: deg.*`scale`"):
        read(path, start=EPOCH)
    position = {"joints": {"b": {"column": "observation.state(2)", "scale": 0.02}}}
    block, _ = read(path, robot(table={"time": "timestamp", "position": position}), EPOCH)
    assert_allclose(block.position[:, 1], 0.02 * largest * WAVE[:, 1], rtol=1e-6)


def test_a_file_without_names_is_taken_in_order_only_if_it_fits(tmp_path):
    episode(0).write_parquet(path := tmp_path / "episode [1]")
    block, (finding,) = read(path, start=EPOCH)
    assert_allclose(block.position, WAVE, atol=1e-6)
    assert "taken as the joints in their order" in finding.message
    with pytest.raises(RecordingError, match=r"has 2 values, and no meta/info\.json"):
        read(path, robot("abc"), EPOCH)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("meta/info.json", b"{", "info.json does not list"),
        ("meta/info.json", b'{"features": {"observation.state": {"names": ["x", "y"]}}}', "`x`"),
        ("data/chunk-000/file-001.parquet", b"PAR1" + bytes(99), "file-001.parquet cannot be read"),
    ],
)
def test_a_dataset_that_cannot_be_used_says_why(tmp_path, file, content, cause):
    (dataset(tmp_path, [episode(0)]) / file).write_bytes(content)
    with pytest.raises(RecordingError, match=cause):
        open_recording(tmp_path, robot(), EPOCH)


@pytest.mark.parametrize("time", ["seconds", "nanoseconds", "zoned", "local"])
def test_the_plain_form_as_parquet(tmp_path, time):
    local = pl.Series([datetime(2025, 6, 15, 17, 6, 40) + timedelta(seconds=t) for t in T])
    times = {
        "seconds": pl.Series(EPOCH + T),
        "nanoseconds": pl.Series(((EPOCH + T) * 1e9).astype(int)),
        "zoned": local.dt.replace_time_zone("Europe/Berlin"),
        "local": local,
    }
    frame = pl.DataFrame({"time": times[time].scatter(5, None), "b.effort [mNm]": 1000, "job": "x"})
    frame.write_parquet(path := tmp_path / "log.parquet")
    block, (finding,) = read(path, robot(table={"time_zone": "Europe/Berlin"}))
    assert_allclose(block.t - EPOCH, np.delete(T, 5), atol=2e-6)
    assert_array_equal(block.effort, [[np.nan, 1]] * (FRAMES - 1))
    assert "dropped 1 row" in finding.message


def test_any_damage_gives_samples_or_a_plain_error(tmp_path):
    episode(0).write_parquet(path := tmp_path / "episode.parquet")
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(len(whole), size=40):
        path.write_bytes(whole[:at] + rng.bytes(4) + whole[at + 4 :])
        with suppress(RecordingError):
            assert read(path, start=EPOCH)[0].position.shape[1] == 2
