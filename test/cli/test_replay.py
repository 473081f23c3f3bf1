"""`twin replay`, `status` and `history`."""

import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from bagging import joint_states, write_bag
from numpy.testing import assert_allclose
from plant import COULOMB, DAY, EPOCH, JOINTS, Robot, work, write_csv


def hours(robot):
    return robot.status()["joints"]["yaw"]["operating_hours"]


def test_a_recording_ages_the_robot_once_in_whichever_form(robot, tmp_path):
    block, before = work(5, 6), hours(robot)
    table = write_csv(tmp_path / "run.csv", block)
    rows = joint_states(JOINTS, block.t, block.position, block.velocity, block.effort)
    for recording in (table, table, write_bag(tmp_path / "bag", rows)):
        assert robot("replay", recording).code == 0
        assert (hours(robot) - before) * 3600 == pytest.approx(6, abs=0.3)


def test_the_unseen_past_is_refused_with_all_that_came_with_it(robot, tmp_path):
    before, past = robot.status(), write_csv(tmp_path / "past.csv", work(0.5, 3))
    done = robot("replay", write_csv(tmp_path / "new.csv", work(5, 3)), past)
    assert (done.code, robot.status()) == (2, before)
    assert "past.csv" in done.err
    assert "--baseline" in done.err


@pytest.mark.parametrize("rows", [slice(2), slice(300, 302), slice(-2, None)])
def test_two_rows_from_2099_block_nothing(robot, tmp_path, rows):
    block, before = work(5, 6), hours(robot)
    block.t[rows] += 73 * 365 * 86_400
    later = write_csv(tmp_path / "later.csv", work(6, 6))
    assert robot("replay", write_csv(tmp_path / "run.csv", block), later).code == 0
    assert robot("replay", write_csv(tmp_path / "last.csv", work(7, 6))).code == 0
    assert "stray_stamp" in [alert["kind"] for alert in robot.status()["alerts"]]
    assert (hours(robot) - before) * 3600 == pytest.approx(18, abs=0.5)


def test_a_robot_at_rest_gives_no_baseline_and_keeps_the_old(robot, tmp_path):
    rest = write_csv(tmp_path / "rest.csv", work(5, 5, pace=0.0))
    assert "not enough motion" in Robot(tmp_path / "new").configure()("replay", rest).out
    assert robot("replay", rest, "--baseline").code == 2
    assert robot.status()["joints"]["yaw"]["baseline"]


def test_the_trace_predicts_hidden_effort_and_corrects_the_worn_joint(worn, tmp_path):
    block, trace = work(6, 6, shift=[0, 0.3, 0], celsius=30, program=9), tmp_path / "trace.csv"
    blind = write_csv(tmp_path / "run.csv", replace(block, effort=np.nan * block.effort))
    assert worn("replay", blind, "--trace", trace).code == 0
    table = np.loadtxt(trace, delimiter=",", skiprows=1)
    assert_allclose(table[:, 0], block.t, atol=1e-5, rtol=0)
    assert np.sqrt(np.mean((table[:, 1::2] - block.effort)[20:] ** 2)) < 0.1 * COULOMB[1]
    residual = table[150:, 2::2]
    assert abs(residual[:, [0, 2]]).max() < 0.3
    assert np.median(residual[:, 1] * np.sign(block.velocity[150:, 1])) > 3


def test_the_history_has_a_row_for_each_minute_with_data(robot, tmp_path):
    block = work(5 + 55 / DAY, 10)
    for part in (block[:700], block[700:]):
        robot("replay", write_csv(tmp_path / "run.csv", part))
    rows = list(csv.DictReader(robot("history", "--joint", "lift").out.splitlines()))
    assert_allclose([float(row["time"]) - EPOCH - 5 * DAY for row in rows[3:]], [59.99, 64.99])
    assert (rows[0]["friction_shift"], rows[-1]["remaining_hours_low"]) == ("", "")


def test_names_stay_text_in_tables_and_terminals(tmp_path):
    names = ["=1+1", "b\x1b[2J", "c"]
    robot = Robot(tmp_path).configure(urdf=None, tool_links=[], joints=dict.fromkeys(names))
    done = robot("replay", write_csv(tmp_path / "run.csv", work(0, 2), names))
    assert (done.code, "\x1b" in done.out) == (0, False)
    assert list(csv.reader(robot("history").out.splitlines()))[1][1] == "'=1+1"


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("core.twin", "rclpy torch sqlite3 rosbags"),
        ("cli", "numpy pydantic rclpy"),
        ("client", "scipy"),
        ("model.config", "numpy"),
        ("state.reader", "numpy"),
    ],
)
def test_what_must_load_without_what(module, heavy):
    code = f"import sys, twin_node.{module}; print(set({heavy.split()}) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
