"""Thirty joints on one tree, walking or bolted down, each limb with a filter of its own."""

from concurrent.futures import Executor, Future
from copy import deepcopy

import numpy as np
import pytest
from humanoid import Humanoid
from plant import feed, open_alerts, work

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Unknown
from twin_node.core.condition import value_of
from twin_node.core.twin import TwinCore
from twin_node.model import chains
from twin_node.model.robot import describe_robot
from twin_node.state.schema import TwinState


def with_baseline(config, *blocks):
    (twin := TwinCore(config)).begin_baseline()
    feed(twin, *blocks).close_baseline()
    return twin


def shifts(twin):
    joints = twin.condition().joints.values()
    return np.array([value_of(joint.estimates.friction) for joint in joints], float)


def test_wear_is_found_in_a_leg_the_waist_and_an_arm_with_the_imu_on_the_chest(tmp_path):
    robot = Humanoid(tmp_path, walking=True)
    twin = with_baseline(robot.config(), robot.work(0, 25))
    worn = {"left_leg3": 0.3, "right_arm2": 0.3, "waist1": 0.3}
    feed(twin, robot.work(1, 35, robot.shifts(**worn)))
    assert shifts(twin) == pytest.approx(robot.shifts(**worn), abs=0.06)
    assert {alert.joint for alert in open_alerts(twin, "wear")} == set(worn)
    assert set(twin.condition().tools) == {"left_arm6_link", "right_arm6_link", "neck1_link"}


def test_the_limbs_give_the_torques_of_the_whole_tree_in_far_fewer_parameters(tmp_path):
    config = Humanoid(tmp_path, fingers=5).config()
    limbs = describe_robot(config).chains
    upper = tuple(name for name in config.joints if "leg" not in name)
    whole = describe_robot(config, [upper]).chains[-1]
    assert len(whole.columns) == 48
    assert max(len(limb.columns) for limb in limbs) == 7
    q, v, a = np.random.default_rng(0).normal(size=(3, 70, 60))

    def torque(chain):
        motion = (each[:, chain.inputs] for each in (q, v, a))
        payloads = np.tile([1.0, 0, 0, 0], len(chain.body.tools))
        return chain.body.regressor(*motion) @ (
            chain.body.nominal + chain.body.attachments @ payloads
        )

    for limb in limbs[2:]:
        own = [whole.columns.index(j) for j in limb.columns]
        np.testing.assert_allclose(torque(limb), torque(whole)[:, own], atol=1e-9)
        diagonal = whole.body.inertia(q[0, whole.inputs], whole.body.nominal)[own]
        np.testing.assert_allclose(
            limb.body.inertia(q[0, limb.inputs], limb.body.nominal), diagonal
        )
        assert len(limb.body.nominal) < len(whole.body.nominal) / 2


def test_a_baseline_that_was_made_of_a_whole_tree_goes_on_as_it_is(tmp_path, monkeypatch):
    robot = Humanoid(tmp_path)
    kept = [name for name in robot.joints if name.startswith(("waist", "neck", "left_arm"))][:6]
    config, columns = robot.config(joints=dict.fromkeys(kept)), [*map(robot.joints.index, kept)]
    block = robot.work(0, 8)
    block = type(block).of(
        block.t, 6, **{k: getattr(block, k)[:, columns] for k in ("position", "velocity", "effort")}
    )
    state = deepcopy(TwinState(**with_baseline(config, block).state()))
    monkeypatch.setattr(chains, "MOST_WHOLE", 1)
    monkeypatch.setattr(chains, "LONGEST_LIMB", 3)
    assert len(TwinCore(config).robot.chains) == 2
    assert all(joint.model for joint in TwinCore(config, state).condition().joints.values())


def test_a_limb_whose_torques_no_longer_fit_is_unknown_while_the_others_go_on(tmp_path):
    robot = Humanoid(tmp_path)
    legs = [name for name in robot.joints if "leg" in name]

    def of_legs(block, pushed=0.0):
        pushes = np.random.default_rng(0).normal(0, pushed, (len(block) // 20, 6)).repeat(20, 0)
        effort = block.effort[:, :12] + np.pad(pushes, ((0, 0), (0, 6)))
        own = {"position": block.position[:, :12], "velocity": block.velocity[:, :12]}
        return type(block).of(block.t, 12, effort=effort, **own)

    twin = with_baseline(robot.config(joints=dict.fromkeys(legs)), of_legs(robot.work(0, 10)))
    joints = feed(twin, of_legs(robot.work(1, 75), pushed=20.0)).condition().joints
    assert "not fitted the baseline" in joints["left_leg3"].estimates.friction.reason
    assert joints["left_leg3"].doubt
    assert not isinstance(joints["right_leg3"].estimates.friction, Unknown)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"feet": ["left_fot"]}, "feet: `left_fot` is not a link"),
        ({"feet": ["pelvis_link"]}, "feet: `pelvis_link` is not a link that a joint here moves"),
        ({"imu": {"link": "imu"}}, "imu.link: `imu` is not one of"),
        ({"floating_base": False}, "for a robot with `floating_base: true`"),
        ({"urdf": None}, "`urdf` is not set"),
    ],
)
def test_a_wrong_key_of_a_walking_robot_is_named(tmp_path, keys, words):
    with pytest.raises(ConfigError, match=words):
        TwinCore(Humanoid(tmp_path, walking=True).config(**keys))


class Later(Executor):
    """Does its work when told to."""

    def __init__(self):
        self.waiting = []

    def submit(self, function, *arguments):
        self.waiting.append((future := Future(), function, arguments))
        return future

    def finish(self):
        while self.waiting:
            future, function, arguments = self.waiting.pop()
            future.set_result(function(*arguments))


@pytest.mark.parametrize("replaced", [False, True])
def test_a_live_twin_goes_on_while_its_baseline_is_fitted(robot, replaced):
    twin, executor, day = TwinCore(robot.config), Later(), work(0, 80, rate=50)
    twin.fit_in(executor)
    feed(twin, day[:3800])
    assert (len(executor.waiting), twin.now) == (1, day.t[3799])
    assert np.isnan(shifts(twin)).all()
    if replaced:
        twin.maintain(["lift"], "replace", twin.now)
    executor.finish()
    feed(twin, day[3800:3900])
    assert np.isnan(shifts(twin)).all() == replaced
    executor.finish()
    sensitivity = feed(twin, day[3900:]).condition().joints["yaw"].sensitivity
    assert isinstance(sensitivity, Unknown) == replaced
