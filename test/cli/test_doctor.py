"""`twin doctor` says what the running check says, and what it could not check."""

import json
from dataclasses import replace

import numpy as np
import pytest
from plant import Robot, work, write_csv

from twin_node.common.signals import JointBlock

RUN = work(0, 15)


def doctor(folder, block, **keys):
    done = Robot(folder).configure(**keys)("doctor", write_csv(folder / "run.csv", block))
    return done.code, " ".join(done.out.split())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"position": np.degrees(RUN.position)}, "probably in degrees"),
        ({"effort": np.round(RUN.effort * 10) % 65536}, "effort_wraps_at"),
        ({"effort": RUN.effort / 40}, "torque_per_effort: 40"),
        ({"effort": RUN.effort * (RUN.t % 5 < 0.5)[:, None]}, "frozen"),
    ],
)
def test_it_objects_and_then_does_not_also_approve(tmp_path, change, words):
    code, said = doctor(tmp_path, replace(RUN, **change))
    assert (code, words in said) == (1, True)
    for approval in ("can be followed", "matches gravity", "not in the data"):
        assert approval not in said


def test_a_log_may_pause_for_the_night(tmp_path):
    code, said = doctor(tmp_path, JointBlock.join([RUN, work(0.6, 15, program=1)]))
    assert (code, "jumped" in said, "velocity agrees" in said) == (0, False, True)


def test_it_says_which_checks_it_could_not_make_and_why(tmp_path):
    block = replace(RUN, velocity=np.nan * RUN.velocity)
    code, said = doctor(tmp_path, block, urdf=None, tool_links=[])
    assert code == 0
    for skipped in (
        "The unit of position: that takes limits in a URDF",
        "Velocity against position: none is sent",
        "The sign and scale of effort: that takes a URDF with masses",
    ):
        assert f"skipped all joints: {skipped}" in said


def test_it_looks_past_minutes_of_standing_still(tmp_path):
    rest = work(0, 130, pace=0.0, rate=10)
    code, said = doctor(tmp_path, JointBlock.join([rest, work(0.01, 15)]))
    assert (code, "Friction can be followed" in said) == (0, True)


def test_it_compares_with_the_stored_baseline_and_stores_nothing(robot):
    before, run = robot.status(), work(5, 15, celsius=30)
    done = robot("doctor", write_csv(robot.folder / "run.csv", replace(run, effort=3 * run.effort)))
    assert (done.code, "problem baseline:" in done.out, "matches" in done.out) == (1, True, False)
    assert robot.status() == before


def test_a_program_is_checked_only_on_data_that_agrees(robot):
    def check(**change):
        return robot("check", write_csv(robot.folder / "run.csv", replace(RUN, **change)), "--json")

    refused = check(position=np.degrees(RUN.position))
    assert (refused.code, "probably in degrees" in refused.err) == (2, True)
    honest, still = (
        json.loads(done.out)["joints"]["lift"]["speed_margin"]
        for done in (check(), check(velocity=0 * RUN.velocity))
    )
    assert still == pytest.approx(honest, abs=0.01)


def test_a_servo_needs_a_voltage_and_no_torque_per_effort(tmp_path):
    duty = replace(RUN, effort=RUN.effort / abs(RUN.effort).max())[:300]
    code, said = doctor(tmp_path, duty, joint={"pwm_per_effort": 1})
    assert (code, "`supply_voltage`" in said) == (1, True)
    _, said = doctor(tmp_path, duty, joint={"pwm_per_effort": 1, "supply_voltage": 12})
    assert ("voltage-driven servo" in said, "torque_per_effort" in said) == (True, False)
