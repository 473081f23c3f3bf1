"""A trotting robot in MuJoCo: wear is found in swing, with all its sensors and with fewer."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from plant import DAY, EPOCH, feed, open_alerts

from twin_node.common.signals import Motion, Unknown
from twin_node.core.condition import value_of
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.sim.quadruped import JOINTS, STAND, TROT, WALK, Gait, Outing, record, robot_document
from twin_node.sim.quadruped.robot import actuators
from twin_node.state.schema import TwinState
from twin_node.state.status import status

SECONDS, WORN, FAST = 20, "rh_knee", Gait(pace=0.7, frequency=2.3)
TRUTH = 0.4 * (np.array(JOINTS) == WORN)


@pytest.fixture(scope="module")
def days():
    worn = {"payload": 3.0, "friction_scale": {WORN: 1.4}}
    outings = {
        "new": [Outing(TROT), Outing(Gait(pace=0.3, frequency=1.8)), Outing(FAST)],
        "worn": [Outing(Gait(pace, frequency=f), **worn) for pace, f in ((0.6, 2.1), (0.4, 1.9))],
        "other": [Outing(WALK), Outing(STAND), Outing(hung=True)],
    }
    every = [each for own in outings.values() for each in own]
    dated = (replace(each, start=EPOCH + day * DAY) for day, each in enumerate(every))
    blocks = iter(record(*dated, seconds=SECONDS, rate=250))
    return {name: [next(blocks) for _ in own] for name, own in outings.items()}


def without(blocks, *signals):
    return [replace(b, **{name: np.nan * getattr(b, name) for name in signals}) for b in blocks]


def new_twin(**keys):
    return TwinCore(parse_config(robot_document() | keys))


def with_baseline(blocks, **keys):
    (twin := new_twin(**keys)).begin_baseline()
    feed(twin, *blocks).close_baseline()
    return twin


def restarted(twin):
    return TwinCore(twin.config, deepcopy(TwinState(**twin.state())))


def shifts(twin):
    found = [joint.estimates.friction for joint in twin.condition().joints.values()]
    return np.array([(value_of(each), getattr(each, "sd", None)) for each in found], float).T


def motion_of(block):
    twin, steps = new_twin(), []
    twin.on_motion = steps.append
    feed(twin, block)
    return twin, Motion.join(steps)


@pytest.fixture(scope="module")
def new(days):
    return with_baseline(days["new"])


@pytest.fixture(scope="module")
def worn(days, new):
    return feed(restarted(new), *days["worn"])


def test_a_worn_knee_is_found_and_set_against_its_mirror_image(worn):
    shift, sd = shifts(worn)
    assert shift[-1] == pytest.approx(0.4, abs=0.1)
    assert not (abs(shift - TRUTH) > 3 * sd).any()
    (alert,) = open_alerts(worn, "wear")
    assert alert.joint == WORN
    assert "lh_knee, has not risen" in alert.message
    asymmetry = status(worn.condition())["joints"][WORN]["asymmetry"]
    assert (asymmetry["mirror"], asymmetry["value"]) == ("lh_knee", pytest.approx(0.4, abs=0.1))


def test_only_the_worn_knee_is_corrected(worn):
    joints = worn.condition().joints
    assert [name for name, own in joints.items() if own.correction > 0] == [WORN]


def test_rotor_inertia_is_learned_in_swing(new):
    knees = [joint.model for joint in new.condition().joints.values()][2::3]
    for found, truth in zip(knees, actuators().rotor_inertia[2::3], strict=True):
        assert abs(found.armature - truth) < 3 * found.armature_sd < 0.6 * truth


def test_without_imu_or_contact_sensors_it_is_less_sure_and_still_right(days, worn):
    bare = {name: without(blocks, "imu", "contact") for name, blocks in days.items()}
    shift, sd = shifts(feed(with_baseline(bare["new"], imu=None), *bare["worn"]))
    assert not (abs(shift - TRUTH) > 3 * sd).any()
    assert not sd[-1] < shifts(worn)[1, -1]


@pytest.mark.parametrize("sensor", [np.nan, 0.0], ids=["none", "dead"])
@pytest.mark.parametrize("gait", ["new", "other"])
def test_contact_is_inferred_and_touch_downs_are_counted(days, gait, sensor):
    block = days[gait][0]
    twin, motion = motion_of(replace(block, contact=0 * block.contact + sensor))
    truth, found = block.contact[2000:, 2::3] > 0, motion.stance[2000:, 2::3]
    assert (truth & ~found).mean() < 0.06  # A sensor also counts the lightest touch.
    assert (found & ~truth).mean() < 0.1
    usage = twin.condition().joints[WORN].usage
    assert usage.touch_downs == pytest.approx(2.0 * SECONDS, rel=0.2)
    assert 0 < usage.impact_exposure < 0.2 * usage.exposure


def test_stance_counts_in_exposure(days):
    walking, hung = (motion_of(days[name][i])[0] for name, i in (("new", 0), ("other", 2)))
    walking, hung = (twin.condition().joints[WORN].usage for twin in (walking, hung))
    assert walking.exposure > 1.5 * hung.exposure
    assert hung.touch_downs == 0


def test_a_robot_that_only_stands_says_why_it_cannot_tell(days):
    found = feed(new_twin(), days["other"][1]).condition().joints[WORN].estimates.friction
    assert isinstance(found, Unknown)
    assert "hardly left the ground" in found.reason


@pytest.mark.parametrize(
    ("scale", "kind"),
    [
        (np.nan, "imu_missing"),
        (0, "imu_implausible"),
        ([1, 1, 1, 0.102, 0.102, 0.102], "imu_implausible"),
        ([57.3, 57.3, 57.3, 1, 1, 1], "imu_implausible"),
        ([1, -1, -1, 1, -1, -1], "imu_implausible"),
    ],
    ids=["silent", "frozen", "in g", "in degrees", "upside down"],
)
def test_an_imu_that_misleads_is_named_and_left_out(days, scale, kind):
    block = days["new"][0][:3500]
    twin, motion = motion_of(replace(block, imu=block.imu * scale + (scale == 0) * block.imu[0]))
    assert kind in [alert.kind for alert in open_alerts(twin, "data")]
    assert np.isnan(motion.base).all()


def test_a_late_imu_is_found_out(days):
    block = without(days["new"][:1], "contact")[0]
    twin = motion_of(replace(block, imu=np.roll(block.imu, 30, axis=0)))[0]
    assert "imu_mismatch" in [alert.kind for alert in open_alerts(twin, "data")]


@pytest.mark.parametrize("mishap", ["imu lost", "hung"])
def test_nothing_is_learned_outside_what_the_baseline_knew(days, new, mishap):
    block = days["other"][2] if mishap == "hung" else without(days["worn"], "imu")[0]
    twin = feed(restarted(new), block)
    assert max(own.seconds["learned"] for own in twin.condition().joints.values()) <= 2
    assert not open_alerts(twin, "wear")
    assert ("IMU" if mishap == "imu lost" else "off its feet") in twin.condition().joints[
        WORN
    ].doubt


def test_a_gait_is_no_oscillation_and_its_velocity_is_believed(days, worn):
    blocks = without(days["other"][:1], "reference_velocity", "reference_position")
    assert {alert.category for alert in open_alerts(feed(restarted(worn), *blocks))} == {"wear"}


def test_legs_like_the_named_ones_are_legs_too():
    robot = new_twin(feet=["lf_foot"]).robot
    assert sorted(j for leg in robot.legs for j in leg.joints) == list(range(12))
    assert not any(chain.body.tools for chain in robot.chains)


def test_a_baseline_from_a_fixed_base_is_not_carried_over_to_a_walking_robot(days):
    fixed = with_baseline(days["other"][2:], floating_base=False, imu=None, feet=())
    twin = TwinCore(new_twin().config, TwinState(**fixed.state()))
    assert "`floating_base` has changed" in twin.losses[WORN]
