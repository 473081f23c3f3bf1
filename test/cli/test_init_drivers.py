"""What `twin init` makes of the common drivers and their controllers."""

import json

import numpy as np
import pytest
from bagging import joint_state, joint_states, serialized, write_bag
from control_messages import controller_state
from plant import JOINTS, URDF, work

from twin_node.cli.init import DriverName
from twin_node.inputs.messages.inputs import CONTROLLER_STATE
from twin_node.inputs.recordings import open_recording
from twin_node.tools.commissioning.draft import Draft
from twin_node.tools.commissioning.drivers import DRIVERS
from twin_node.tools.commissioning.inventory import Inventory


def states(block, topic="/joint_states"):
    return joint_states(JOINTS, block.t, block.position, block.velocity, block.effort, topic)


def references(block, topic, names=JOINTS):
    for t, position, velocity in zip(block.t, block.position, block.velocity, strict=True):
        yield t, topic, controller_state(t, names, position, velocity)


def bag(robot, *contents):
    return write_bag(robot.folder / "bag", sorted(contents, key=lambda each: each[0]))


def test_the_controller_is_found_by_its_type_among_others(blank):
    block = work(0, 1)
    path = bag(
        blank,
        *states(block, "/b/joint_states"),
        *references(block, "/b/mover/renamed"),
        *references(block, "/b/hand/controller_state", ["x", "y", "z"]),
        *references(block, "/a/mover/controller_state"),
        *((t, "/b/mover/state", controller_state(t, JOINTS)) for t in block.t),  # Humble's.
    )
    assert "Took /b/mover/renamed for the controller" in blank("init", path).out
    assert blank.config.topics.controller_state == "/b/mover/renamed"
    rows = next(open_recording(path, blank.config, 0).batches()).joints
    np.testing.assert_array_equal(rows.reference_velocity, block.velocity[: len(rows)])


@pytest.mark.parametrize("heard", [True, False])
def test_an_active_controller_comes_first_and_a_silent_one_is_said_to_be_so(heard):
    raws = [serialized(controller_state(0, JOINTS, [0] * 3))] * heard
    idle, scaled = "/idle/controller_state", "/scaled/controller_state"
    found = Inventory.of({(idle, CONTROLLER_STATE): [], (scaled, CONTROLLER_STATE): raws})
    found.joints["/joint_states"] = dict.fromkeys(JOINTS)
    draft = Draft.of("arm", DRIVERS["ur"], None, None, found)
    assert draft.topics["controller_state"] == (scaled if heard else idle)
    assert ("Nothing was heard" in " ".join(draft.remarks)) != heard


def test_every_preset_can_be_chosen():
    assert {name.value for name in DriverName} == set(DRIVERS)


@pytest.mark.parametrize(
    ("driver", "gets", "sensor"),
    [
        ("kinova", "gets usage and vibration only", "link"),
        ("xarm", "friction only with `report_type:=dev`", "motor"),
        ("yaskawa", "only if its torque has a sign (unverified)", "motor"),
        ("abb", "following error; no friction", "motor"),
        ("fanuc", "following error; no friction", "motor"),
    ],
)
def test_a_preset_says_what_it_gets(blank, driver, gets, sensor):
    assert gets in blank("init", "--urdf", blank.folder / "arm.urdf", "--driver", driver).out
    assert gets in (blank.folder / "robot.yaml").read_text().replace("\n# ", " ")
    assert {joint.torque_sensor for joint in blank.config.joints.values()} == {sensor}


def test_an_xarms_own_states_are_preferred_to_their_copy():
    found = Inventory({"/joint_states": {"a": None}, "/xarm/joint_states": {"a": None}})
    assert found.states_topic([]) == "/xarm/joint_states"


def test_a_robot_without_effort_gets_its_hours_and_no_friction(blank):
    block = work(0, 5)
    block.effort[:] = np.nan
    path = bag(blank, *states(block), *references(block, "/arm/controller_state"))
    assert "unit of effort" not in blank("init", path, "--driver", "fanuc").out
    lift = json.loads(blank("replay", path, "--json").out)["joints"]["lift"]
    assert lift["operating_hours"] * 3600 == pytest.approx(5, abs=0.5)
    assert lift["friction_shift"]["value"] is None


def with_servos(matrix):
    joints = "".join(f'<joint name="{name}"/>' for name in JOINTS)
    kinds = {"board": "sensor", "dxl1": "dxl", "dxl2": "dxl", "dxl3": "dxl"}
    gpios = "".join(
        f'<gpio name="{n}"><param name="type">{k}</param></gpio>' for n, k in kinds.items()
    )
    given = f'<param name="transmission_to_joint_matrix">{matrix}</param>' * bool(matrix)
    system = f"<ros2_control><hardware>{given}</hardware>{joints}{gpios}</ros2_control>"
    return URDF.replace("</robot>", f"{system}</robot>")


@pytest.mark.parametrize(
    ("matrix", "devices"),
    [
        ("", ["dxl1", "dxl2", "dxl3"]),
        ("0, 1, 0,\n 1, 0, 0,\n 0, 0, -1", ["dxl2", "dxl1", None]),
        ("1, 0, 0,  0, .5, .5,  0, .5, -.5", ["dxl1", None, None]),
        ("1, 0", [None] * 3),
    ],
)
def test_each_joints_dynamixel_is_found_in_the_urdf(blank, matrix, devices):
    (blank.folder / "arm.urdf").write_text(with_servos(matrix))
    blank("init", "--urdf", blank.folder / "arm.urdf", "--driver", "dynamixel")
    assert [joint.device for joint in blank.config.joints.values()] == devices


def test_a_feetechs_effort_is_its_pwm(blank):
    said = blank("init", "--urdf", blank.folder / "arm.urdf", "--driver", "feetech").out
    assert {joint.pwm_per_effort for joint in blank.config.joints.values()} == {1}
    assert "torque_per_effort" not in said + (blank.folder / "robot.yaml").read_text()


def test_a_pwm_topic_is_not_taken_for_the_states_and_no_torque_is_asked_of_a_servo(blank):
    block = work(0, 1)
    block.effort[:] = np.nan
    duty = ((t, "/arm/motor_pwm", joint_state(t, JOINTS, effort=[0.1] * 3)) for t in block.t)
    blank("init", bag(blank, *states(block, "/arm/joint_states"), *duty))
    topics, text = blank.config.topics, (blank.folder / "robot.yaml").read_text()
    assert (topics.joint_states, topics.motor_pwm) == ("/arm/joint_states", "/arm/motor_pwm")
    assert ("# servo:" in text, "torque_per_effort" in text) == (True, False)
