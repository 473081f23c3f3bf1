"""`twin check`, against the plant's true torque and the makers' formulas."""

import json
from dataclasses import replace

import numpy as np
import pytest
from plant import Robot, work, write_csv

RATINGS = {
    "continuous_torque": 60,
    "peak_torque": 100,
    "rated_torque": 40,
    "rated_speed": 2,
    "rated_life_hours": 7000,
    "stiffness": [3e4, 5e4, 6e4],
    "stiffness_knees": [14, 48],
}


def planned(folder, **how):
    """Positions alone, with times from zero; and the truth about them."""
    true = work(0, 8, shift=[0, 0.3, 0], celsius=30, **how)
    nothing = np.nan * true.effort
    plan = replace(
        true, t=true.t - true.t[0], velocity=nothing, effort=nothing, temperature=nothing
    )
    return write_csv(folder / "plan.csv", plan), true


def test_a_planned_program_gets_the_worn_robots_figures(worn, tmp_path):
    path, true = planned(tmp_path)
    before, done = worn.status(), worn.configure({"ratings": RATINGS})("check", path, "--json")
    lift, torque, speed = (
        json.loads(done.out)["joints"]["lift"],
        abs(true.effort[:, 1]),
        abs(true.velocity[:, 1]),
    )
    assert (done.code, lift["passed"], worn.status()) == (0, [], before)
    assert lift["rms_torque"] == pytest.approx(np.sqrt(np.mean(torque**2)), rel=0.03)
    assert lift["peak_torque"] == pytest.approx(torque.max(), rel=0.05)
    assert lift["peak_torque"] > lift["ideal_peak_torque"] + 10
    assert lift["continuous_margin"] == pytest.approx(1 - lift["rms_torque"] / 60)
    mean_torque = np.cbrt(np.average(torque**3, weights=speed))
    life = 7000 * 2 / speed.mean() * (40 / mean_torque) ** 3
    assert lift["catalogue_life_hours"] == pytest.approx(life, rel=0.1)
    assert lift["stiffness_zone"] == 2
    assert lift["wind_up"] == pytest.approx(14 / 3e4 + (lift["ideal_peak_torque"] - 14) / 5e4)
    worst = lift["costliest_moves"][0]
    assert worst["start"] < np.argmax(speed * torque**3) / 100 < worst["end"]


@pytest.mark.parametrize(
    ("ratings", "named"),
    [
        ({"continuous_torque": 20}, "lift's continuous torque"),
        ({"peak_torque": 40}, "lift's torque-speed envelope"),
        ({"max_speed": 0.5}, "lift's top speed"),
        ({"continuous_torque": 35, "derating_temperature": 35}, "derates after about"),
    ],
)
def test_a_passed_rating_exits_one(worn, tmp_path, ratings, named):
    done = worn.configure({"ratings": ratings})("check", planned(tmp_path)[0])
    assert (done.code, named in done.out) == (1, True)


def test_without_a_baseline_it_says_that_friction_is_left_out(tmp_path):
    robot = Robot(tmp_path).configure()
    done = robot("check", planned(tmp_path)[0])
    assert (done.code, "without friction" in done.out, robot.state.exists()) == (0, True, False)


def test_a_plan_that_lacks_a_joint_is_refused_and_not_passed(worn, tmp_path):
    (tmp_path / "plan.csv").write_text(planned(tmp_path)[0].read_text().replace("yaw.", "other."))
    done = worn("check", tmp_path / "plan.csv")
    assert (done.code, "position of yaw" in done.err) == (2, True)


def without_masses(robot, *masses):
    urdf = robot.folder / "three.urdf"
    text = urdf.read_text()
    for mass in masses:
        text = text.replace(f'<mass value="{mass}"/>', '<mass value="0"/>')
    urdf.write_text(text)
    return robot


def test_a_urdf_without_masses_gives_no_torque_and_says_why(tmp_path):
    robot, (plan, _) = without_masses(Robot(tmp_path).configure(), 4, 5, 2), planned(tmp_path)
    said, lift = robot("check", plan).out, json.loads(robot("check", plan, "--json").out)
    assert "unknown: the URDF has no masses for lift_link, bend_link" in said
    assert "Not checked for torque: yaw, lift, bend." in said
    lift = lift["joints"]["lift"]
    assert (lift["peak_torque"], lift["massless_links"]) == (None, ["lift_link", "bend_link"])


def test_a_link_without_mass_is_named_on_each_joint_that_carries_it(tmp_path):
    robot = without_masses(Robot(tmp_path).configure(), 2)
    said = robot("check", planned(tmp_path)[0]).out
    assert said.count("no masses for bend_link, which these figures leave out") == 2
    assert "Not checked for torque: bend." in said


def test_recorded_effort_needs_no_masses(tmp_path):
    robot, true = without_masses(Robot(tmp_path).configure(), 4, 5, 2), work(0, 8)
    done = robot("check", write_csv(tmp_path / "run.csv", true), "--json")
    lift = json.loads(done.out)["joints"]["lift"]
    assert lift["peak_torque"] == pytest.approx(abs(true.effort[:, 1]).max(), rel=0.05)
    assert lift["ideal_peak_torque"] is None
