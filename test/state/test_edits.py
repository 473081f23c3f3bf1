"""An ordinary edit of the robot keeps what is known of its wear. `lift` is 30% worn throughout."""

import re
from dataclasses import replace

import pytest
from plant import JOINTS, URDF, work, write_csv

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Finding
from twin_node.state.session import Session

OWN = {"gear_ratio": 100, "max_correction": 6.0}
GRIPPER = URDF.replace(
    '<link name="tool"/>',
    '<link name="tool"><inertial><mass value="1.5"/>'
    '<inertia ixx="1e-3" iyy="1e-3" izz="1e-3" ixy="0" ixz="0" iyz="0"/></inertial></link>',
)
FINGER = URDF.replace(
    "</robot>",
    '<link name="tip"/><joint name="finger" type="continuous"><parent link="tool"/>'
    '<child link="tip"/></joint></robot>',
)


def edit(robot, urdf=URDF, **keys):
    robot.configure(**keys)
    (robot.folder / "three.urdf").write_text(urdf)


def run(robot, day=6, seconds=20, lift=0.3, names=JOINTS, gain=1, **how):
    block = work(day, seconds, shift=[0, lift, 0], celsius=30, program=day, **how)
    block = replace(block, effort=gain * block.effort)
    return robot("replay", write_csv(robot.folder / "run.csv", block, names))


def wear(robot, names=JOINTS):
    """The friction shifts, and the open warnings."""
    status = robot.status()
    alerts = [a for a in status["alerts"] if not a["cleared"] and a["level"] != "info"]
    shifts = [status["joints"][name]["friction_shift"]["value"] for name in names]
    return shifts, [(alert["id"], alert["joint"]) for alert in alerts]


def still_worn(name="lift", shift=0.3):
    return pytest.approx([0, shift, 0], abs=0.04), [(1, name)]


@pytest.mark.parametrize(
    ("edited", "robot_now"),
    [
        ({"urdf": GRIPPER}, {"payload": 1.5}),
        ({"urdf": GRIPPER}, {}),
        ({"tool_links": []}, {"payload": 1.0}),
        ({"tool_links": ["tool", "lift_link"]}, {}),
        ({"joint": {"gear_ratio": 160}}, {}),
        ({"joints": dict.fromkeys(reversed(JOINTS), OWN)}, {}),
    ],
    ids=["a new gripper", "a gripper only now described", "no tool", "two", "ratio", "order"],
)
def test_the_baseline_outlasts(worn, edited, robot_now):
    before = worn.status()["joints"]["lift"]
    edit(worn, **edited)
    assert run(worn, **robot_now).code == 0
    after = worn.status()["joints"]["lift"]
    assert wear(worn) == still_worn()
    assert after["baseline"] == before["baseline"]
    assert after["operating_hours"] > before["operating_hours"]


@pytest.mark.parametrize(
    ("edited", "robot_now"),
    [
        ({"urdf": URDF.replace('"0.5 0 0"', '"0.52 0 0"')}, {}),
        ({"gravity": [0, 0, 9.81]}, {"gravity": [0, 0, 9.81]}),
        ({"joint": {"torque_per_effort": 1.2}}, {}),
    ],
    ids=["a link's length", "hung from the ceiling", "the effort's scale"],
)
def test_the_shift_is_carried_over_to_a_new_model_and_goes_on_from_there(worn, edited, robot_now):
    edit(worn, **edited)
    run(worn, seconds=10, **robot_now)
    lift = worn.status()["joints"]["lift"]
    assert wear(worn) == still_worn()
    assert ("before the robot was edited" in lift["note"], lift["correction"]["preview"]) == (
        True,
        0,
    )
    run(worn, 7, 80, **robot_now)
    assert wear(worn) == still_worn()
    assert worn.status()["joints"]["lift"]["correction"]["preview"] > 2
    run(worn, 8, 40, lift=0.43, **robot_now)
    assert wear(worn) == still_worn(shift=0.43)


@pytest.mark.parametrize("scale", [1, 1.2])
@pytest.mark.parametrize("lift", [0.45, 0.0], ids=["worn further", "regreased"])
def test_what_happened_to_a_joint_since_the_last_data_is_not_lost_to_an_edit(worn, lift, scale):
    edit(worn, gravity=[0, 0, -9.8], joint={"torque_per_effort": scale})
    if not lift:
        worn("maintenance", "regrease", "lift")
    run(worn, 16, 100, lift=lift)
    assert wear(worn) == (pytest.approx([0, lift, 0], abs=0.04), [(1, "lift")] if lift else [])


@pytest.mark.parametrize(
    ("edited", "gain", "said"),
    [
        ({"gravity": [0, 0, -9.8]}, 1, False),
        ({"gravity": [0, 9.81, 0]}, 1, True),
        ({"joint": {"torque_per_effort": 10}}, 0.1, True),
    ],
    ids=["measured", "a model that fits badly", "another unit"],
)
def test_a_shift_that_was_not_measured_across_an_edit_says_so(worn, edited, gain, said):
    edit(worn, **edited)
    run(worn, 6, 100, gain=gain)
    assert ("may be missing" in (worn.status()["joints"]["lift"]["note"] or "")) == said
    assert ("may be missing" in worn("status").out) == said


def test_a_new_unit_of_the_driver_that_is_declared_at_once_is_no_wear(worn):
    edit(worn, joint={"torque_per_effort": 10})
    run(worn, 6, 100, gain=0.1)
    assert wear(worn) == still_worn()


def test_an_alert_that_can_no_longer_be_judged_stays_open_and_says_so(worn):
    edit(worn, joint={"torque_sensor": "link"})
    assert [run(worn, day, 2).code for day in (6, 7)] == [0, 0]
    (alert,) = worn.status()["alerts"]
    assert (alert["cleared"], alert["message"].count("no longer be measured: its torque")) == (
        None,
        1,
    )


def test_a_sensors_warning_outlasts_the_sensor_and_its_name(worn):
    sensor = {"joint": "yaw", "topic": "accel", "rate_hz": 2000}
    edit(worn, vibration={"old": sensor})
    with Session(worn.config, worn.state) as session:
        session.twin.troubles["pit"] = [Finding("wear", "vibration", "warning", "", "yaw", "old")]
        session.twin.flush()
        session.save()
    edit(worn, vibration={"new": sensor})
    assert "Under the name old it would go on" in run(worn, 6, 2).err
    edit(worn, vibration={"old": sensor | {"joint": "bend"}})
    assert "and this joint's friction shift" in run(worn, 6, 2).err
    edit(worn, vibration={"new": sensor | {"joint": "bend"}})
    assert run(worn, 6, 2).code == 0
    assert wear(worn)[1] == [(1, "lift"), (2, "yaw")]


def test_an_added_joint_costs_the_others_nothing(robot, worn):
    edit(worn, FINGER, joints=dict.fromkeys([*JOINTS, "finger"], OWN))
    path = write_csv(worn.folder / "run.csv", work(6, 80, shift=[0, 0.3, 0], celsius=30))
    head, *rows = path.read_text().splitlines()
    path.write_text(
        "\n".join([f"{head},finger.position,finger.velocity"] + [f"{r},0,0" for r in rows])
    )
    assert worn("replay", path).code == 0
    assert wear(worn) == still_worn()
    assert worn.status()["joints"]["lift"]["baseline"]


def test_an_edit_that_is_put_back_in_time_costs_nothing(worn):
    before = worn.status()["joints"]["lift"]["baseline"]
    edit(worn, gravity=[0, 9.81, 0])
    run(worn, seconds=5)
    edit(worn)
    run(worn, 7, 5)
    assert worn.status()["joints"]["lift"]["baseline"] == before


def test_correcting_a_unit_that_the_driver_changed_keeps_the_baseline(worn):
    before = worn.status()["joints"]["lift"]["baseline"]
    run(worn, seconds=60, gain=0.1)
    assert (2, None) in wear(worn)[1]
    edit(worn, gravity=[0, 0, -9.7])
    assert "cannot be carried over" in run(worn, 7).err
    edit(worn, joint={"torque_per_effort": 10})
    run(worn, 7, 150, gain=0.1)
    assert wear(worn) == still_worn()
    assert worn.status()["joints"]["lift"]["baseline"] == before


PREFIXED = [f"left_{name}" for name in JOINTS]
PREFIXED_URDF = re.sub(r'<joint name="(?!flange)', '<joint name="left_', URDF)


def test_renamed_joints_keep_their_baseline_history_and_alerts(worn):
    worn("maintenance", "regrease", "yaw", "--note", "lift")
    before, history = worn.status()["joints"]["lift"], worn("history").out
    joints = {f"left_{name}": OWN | {"renamed_from": name} for name in JOINTS}
    edit(worn, PREFIXED_URDF, joints=joints)
    assert [run(worn, day, names=PREFIXED).code for day in (6, 7)] == [0, 0]
    assert wear(worn, PREFIXED) == still_worn("left_lift")
    assert worn.status()["joints"]["left_lift"]["baseline"] == before["baseline"]
    assert worn("history").out.startswith(re.sub(",(yaw|lift|bend),", r",left_\1,", history))
    assert ",left_yaw,regrease,lift" in worn("history", "--maintenance").out


def test_prefixed_names_start_from_zero_only_when_asked(worn):
    edit(worn, PREFIXED_URDF, joints=dict.fromkeys(PREFIXED, OWN))
    done = run(worn, names=PREFIXED)
    assert (done.code, "renamed_from" in done.err) == (2, True)
    assert worn("maintenance", "baseline", *PREFIXED).code == 0
    assert run(worn, names=PREFIXED).code == 0
    edit(worn, PREFIXED_URDF, joints={n: OWN | {"renamed_from": n[5:]} for n in PREFIXED})
    assert "cannot be joined" in run(worn, 7, names=PREFIXED).err
    edit(worn)
    assert run(worn, 7).code == 0
    assert wear(worn)[0] == still_worn()[0]


def test_names_are_swapped_through_a_spare_one(worn):
    names = list(JOINTS)
    for day, (j, new) in enumerate([(1, "spare"), (2, "lift"), (1, "bend")], 6):
        old, names[j] = names[j], new
        given = dict(zip(JOINTS, names, strict=True))
        urdf = re.sub(r'(?<=<joint name=")(lift|bend)', lambda m, to=given: to[m[1]], URDF)
        edit(worn, urdf, joints=dict.fromkeys(names, OWN) | {new: OWN | {"renamed_from": old}})
        assert run(worn, day, 2, names=names).code == 0
    assert wear(worn, names) == still_worn("bend")


def test_a_former_name_must_be_one(worn):
    edit(worn, PREFIXED_URDF, joints={n: OWN | {"renamed_from": n[4:]} for n in PREFIXED})
    assert "no joint `_yaw`" in run(worn, names=PREFIXED).err
    with pytest.raises(ConfigError, match="`yaw` is already used by"):
        worn.configure({"renamed_from": "yaw"}).config  # noqa: B018
