"""What `twin init` makes of the common drivers and their controllers."""

import json

import numpy as np
import pytest
from bagging import joint_states, serialized, write_bag
from control_messages import controller_state
from plant import JOINTS, URDF, Robot, work

from twin_node.cli.init import DriverName
from twin_node.inputs.messages.inputs import CONTROLLER_STATE
from twin_node.inputs.recordings import open_recording
from twin_node.tools.commissioning.draft import Draft
from twin_node.tools.commissioning.drivers import DRIVERS
from twin_node.tools.commissioning.inventory import Inventory


@pytest.fixture
def blank(tmp_path):
    (tmp_path / "arm.urdf").write_text(URDF)
    return Robot(tmp_path)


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
