"""Real loggers' files load as they are, and agree with a direct reading of them."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat
from table_files import EPOCH, read, robot

SIX = "uvwxyz"


def test_headerless_ur10e_runs(measured):
    config = robot(SIX, table={"time": 1, "position": "2-7", "velocity": "8-13", "effort": "14-19"})
    paths = sorted((measured / "ur10e").glob("*.csv"))
    assert paths
    for path in paths:
        expected = np.loadtxt(path, delimiter=",")
        block, findings = read(path, config, EPOCH)
        signals = np.hstack([block.position, block.velocity, block.effort])
        assert_array_equal(signals, expected[:, 1:19])
        assert_allclose(block.t - EPOCH, expected[:, 0] - expected[0, 0], atol=1e-6)
        assert not findings


def test_rtde_recorder(measured):
    path = measured / "logs" / "ur_rtde_at_rest.csv"
    expected = np.genfromtxt(path, names=True)
    block, _ = read(path, robot(SIX), EPOCH)
    assert_array_equal(block.position[:, 2], expected["actual_q_2"])
    assert_array_equal(block.effort[:, 1], expected["actual_current_1"])
    assert_array_equal(block.temperature[:, 5], expected["joint_temperatures_5"])
    assert_array_equal(block.reference_position[:, 0], expected["target_q_0"])
    assert_array_equal(block.bus_voltage, expected["actual_robot_voltage"])


def test_ur3_with_decimal_commas_and_gaps(measured):
    table = {
        "time": "Timestamp",
        "velocity": [f"Speed_J{axis}" for axis in range(6)],
        "effort": [f"Current_J{axis}" for axis in range(6)],
        "temperature": ["Temperature_T0", *(f"Temperature_J{axis}" for axis in range(1, 6))],
    }
    block, findings = read(measured / "logs" / "ur3_cobotops.csv", robot(SIX, table=table))
    assert (len(block), findings) == (7409, [])
    assert_allclose(block.t[0], np.datetime64("2022-10-26T08:17:21.847").astype(int) / 1e3, 1e-15)
    assert (block.temperature[0, 0], block.velocity[1, 0]) == (27.875, -7.39e-30)
    assert np.isnan(block.effort[813]).all()


def test_servo_in_encoder_counts(measured):
    table = {
        "time": "timestamp",
        "position": {"columns": "pos (5)", "counts_per_turn": 4096},
        "temperature": "temp (5)",
    }
    path = measured / "logs" / "feetech_backlash.csv"
    block, findings = read(path, robot(["servo"], table=table))
    counts = np.loadtxt(path, delimiter=",", skiprows=1, usecols=2)
    assert_allclose(block.position[:, 0], counts * 2 * np.pi / 4096)
    assert_allclose(np.median(np.diff(block.t)), 0.1, atol=0.005)
    assert not findings


def test_linear_axis_in_a_mat_file(measured):
    path = measured / "emps" / "DATA_EMPS.mat"
    table = {"time": "t", "position": "qm", "reference_position": "qg", "effort": "vir"}
    block, _ = read(path, robot(["axis"], table=table), EPOCH)
    expected = loadmat(path)
    assert_array_equal(block.position, expected["qm"])
    assert_array_equal(block.effort, expected["vir"])
    assert_allclose(block.t - EPOCH, expected["t"][:, 0], atol=1e-6)
