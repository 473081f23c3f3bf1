"""Tables read through `table:`, the exports that need no mapping, and MAT files."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from table_files import EPOCH, read, robot, write

from twin_node.common.errors import ConfigError, RecordingError
from twin_node.model.config import load_config

BY_NUMBER = {"time": 1, "position": "2-3"}
UR = ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"]


def test_the_example_reads_the_table_that_it_describes(tmp_path):
    config = load_config(Path(__file__).parents[3] / "config" / "mapped_table.yaml")
    cells = " ".join(["180"] * 6 + ["60"] * 6 + ["1500"] * 6 + ["41"])
    block, _ = read(write(tmp_path, f"7000 {cells}\n7002 {cells}\n"), config, EPOCH)
    assert_allclose(block.t - EPOCH, [0, 0.002], atol=1e-6)
    assert_allclose([block.position, block.velocity / 2, block.effort * np.pi / 1.5], np.pi)
    assert_array_equal(block.temperature[0], [np.nan, np.nan, 41, np.nan, np.nan, np.nan])


def test_columns_by_name_with_each_joints_own_scaling(tmp_path):
    own = {"column": "Enc", "counts_per_turn": 4096, "scale": -1, "offset": 1}
    table = {
        "time": "Stamp",
        "position": {"unit": "mm", "joints": {"a": own, "b": "rail"}},
        "temperature": {"columns": [None, "T"], "unit": "°F"},
        "bus_voltage": {"column": "U", "unit": "mV"},
        "ambient_temperature": {"column": "Hall", "unit": "K"},
    }
    text = f"Logger 2\nRAIL;enc;T;U;hall;stamp\n250;1024;212;24000;290;{EPOCH * 1000:.0f}\n"
    block, _ = read(write(tmp_path, text), robot(table=table))
    assert_allclose(block.position, [[1 - np.pi / 2, 0.25]])
    assert_allclose(block.temperature, [[np.nan, 100]])
    assert_allclose([block.bus_voltage[0], block.t[0] - EPOCH], [24, 0], atol=1e-6)
    assert_allclose(block.ambient_temperature, [16.85])


@pytest.mark.parametrize("header", ["", "t,q1,q2\n", "# t,q1,q2\n"])
def test_columns_by_number_skip_a_header(tmp_path, header):
    path = write(tmp_path, header + "3.5,,\n3.75,1,2\n4,3,4\n")
    block, findings = read(path, robot(table=BY_NUMBER), EPOCH)
    assert_array_equal(block.t - EPOCH, [0, 0.25, 0.5])
    assert_array_equal(block.position, [[np.nan, np.nan], [1, 2], [3, 4]])
    assert not findings


def test_at_a_fixed_rate_a_broken_row_keeps_its_turn(tmp_path):
    path = write(tmp_path, "".join("?\n" if i == 3 else f"{i}\n" for i in range(5000)))
    config = robot(["a"], table={"rate_hz": 4, "position": 1})
    block, _ = read(path, config, EPOCH)
    assert len(block) == 4999
    assert_array_equal(block.t, EPOCH + block.position[:, 0] / 4)
    with pytest.raises(RecordingError, match="--start"):
        read(path, config)


def test_one_column_keeps_its_decimal_commas(tmp_path):
    config = robot(["a"], table={"rate_hz": 4, "position": 1})
    block, _ = read(write(tmp_path, "1,25\n-0,5\n"), config, EPOCH)
    assert_array_equal(block.position[:, 0], [1.25, -0.5])


def test_the_plain_form_ignores_a_mapping(tmp_path):
    text = f"time,b.position,a.position\n{EPOCH},1,2\n"
    assert list(read(write(tmp_path, text), robot(table=BY_NUMBER))[0].position[0]) == [2, 1]
    with pytest.raises(RecordingError, match="nothing configured"):
        read(write(tmp_path, text), robot(["c", "d"], table=BY_NUMBER))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"position": "2-3"}, "either `time`"),
        ({"time": 1}, "at least one"),
        ({"time": 0, "position": "2-3"}, "counted from 1"),
        ({"time": 1, "position": "3-2"}, "upwards"),
        ({"time": 1, "position": "2-4"}, "3 columns for 2 joints"),
        ({"time": 1, "position": {"joints": {"c": 2}}}, "`c` is not one of a, b"),
        ({"time": 1, "position": {"columns": "2-3", "unit": "rpm"}}, "not a unit of position"),
        ({"time": 1, "effort": {"columns": "2-3", "counts_per_turn": 9}}, "counts_per_turn"),
        ({"time": 1, "effort": {"columns": "2-3", "scale": 0}}, "not be zero"),
        ({"time_zone": "Berlin"}, "no time zone"),
        ({"encoding": "ansi?"}, "no encoding"),
    ],
)
def test_an_impossible_mapping_is_refused(tmp_path, table, cause):
    with pytest.raises(ConfigError, match=f"table.*{cause}"):
        read(write(tmp_path, "1,2,3\n"), robot(table=table), EPOCH)


@pytest.mark.parametrize(
    ("position", "cause"),
    [("3-4", "column `4`, but there are only 3"), (["q1", "q3"], "`t`, `q1`, `q2`, but not `q3`")],
)
def test_a_mapping_that_does_not_fit_the_file_says_why(tmp_path, position, cause):
    config = robot(table={"time": 1, "position": position})
    with pytest.raises(RecordingError, match=cause):
        read(write(tmp_path, "t,q1,q2\n1,2,3\n"), config, EPOCH)


def test_yaml_numbers_are_taken_as_written(tmp_path):
    def load(joints):
        return load_config(write(tmp_path, f"robot: r\njoints:\n{joints}\n", "robot.yaml")).joints

    assert load("  1.10: {gear_ratio: 050}")["1.10"].gear_ratio == 50
    with pytest.raises(ConfigError, match=r"gear_ratio.*50:1"):
        load("  a: {gear_ratio: 50:1}")
    with pytest.raises(ConfigError, match="line 3 has a tab"):
        load("\ta:")


def test_rtde_axes_go_to_joints_by_name_or_else_by_order(tmp_path):
    names = [f"{field}_{axis}" for field in ("actual_q", "actual_current") for axis in range(6)]
    path = write(tmp_path, f"timestamp {' '.join(names)}\r\n152.5 0 1 2 3 4 5 6 7 8 9 10 11\r\n")
    joints = {"finger": None} | {f"ur_{n}_joint": {"torque_per_ampere": 9} for n in sorted(UR)}
    block, findings = read(path, robot(joints), EPOCH)
    assert_array_equal(block.position[0], [np.nan, 2, 1, 0, 3, 4, 5])
    assert_array_equal(block.current, block.position + 6)
    assert np.isnan(block.effort).all()
    assert not findings

    block, (finding,) = read(path, robot("uvwxyz"), EPOCH)
    assert_array_equal(block.effort[0], np.arange(6, 12))
    assert "torque_per_ampere" in finding.message
    with pytest.raises(RecordingError, match="six axes"):
        read(path, robot(), EPOCH)


def test_plotjuggler_series_follow_the_configured_topics(tmp_path):
    text = (
        "__time,/arm/joint_commands/a/effort,/arm/joint_states/a/effort,"
        "/arm/twin/reference/b/effort,/battery_state/voltage,/ambient_temperature/temperature\n"
        f"{EPOCH:.6f},9.0,1.5,,,\n{EPOCH + 0.25:.6f},,,2.5,,\n{EPOCH + 0.5:.6f},,,,48.0,19.0\n"
    )
    block, _ = read(write(tmp_path, text))
    assert_array_equal(block.effort[:, 0], [1.5, np.nan, np.nan])
    assert (block.command[1, 1], block.bus_voltage[2], block.ambient_temperature[2]) == (
        2.5,
        48,
        19,
    )

    two_arms = write(tmp_path, text.replace("/arm/joint_commands", "/other/joint_states"))
    with pytest.raises(RecordingError, match="full name"):
        read(two_arms)
    assert (
        read(two_arms, robot(topics={"joint_states": "/other/joint_states"}))[0].effort[0, 0] == 9
    )


def test_mat_vectors_matrices_and_fields_are_columns(tmp_path):
    t, path = np.arange(3000) / 4, tmp_path / "log.mat"
    savemat(path, {"t": t, "log": {"q": np.stack([t, -t]), "gain": 3.0}, "short": t[:9]})
    config = robot(table={"time": "t", "position": ["log.q(2)", "log.q(1)"]})
    block, _ = read(path, config, EPOCH)
    assert_array_equal(block.t, EPOCH + t)
    assert_array_equal(block.position, np.column_stack([-t, t]))

    with pytest.raises(RecordingError, match="`short` has 9 samples"):
        read(path, robot(["a"], table={"time": "t", "position": "short"}), EPOCH)
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(RecordingError, match=r"log\.mat: not a readable MAT file"):
        read(path, config, EPOCH)
