"""From a position-controlled joint's signals to offsets, and back to the joint."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from geared_joint import DT, SIGNALS, URDF, GearedJoint
from plant import DAY, EPOCH

from twin_node.common.signals import Batch, JointBlock, Unknown
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.state.schema import TwinState

NEW = GearedJoint()
WORN = GearedJoint(friction=1.4, backlash=0.01, stiffness=5000.0)
UNSEEN = 1.1, 1.9


@pytest.fixture(scope="module")
def twin_of(tmp_path_factory):
    (urdf := tmp_path_factory.mktemp("geared") / "arm.urdf").write_text(URDF)

    def make(state=None, mode="restore", urdf=urdf, **own):
        joints = {"swing": {"max_offset": 0.03, **own}}
        document = {"robot": "geared", "joints": joints, "correction": {"mode": mode}}
        config = parse_config(document | ({"urdf": urdf} if urdf else {}))
        return TwinCore(config, state and TwinState(**deepcopy(state)))

    return make


def watch(twin, day, run, without=()):
    t, signals = run
    given = {name: signals[name] for name in SIGNALS if name not in without}
    twin.feed(Batch(JointBlock.of(EPOCH + day * DAY + t, 1, **given)))
    twin.flush()
    return twin.condition().joints["swing"]


def baseline(twin, plant, without=()):
    twin.begin_baseline()
    watch(twin, 0, plant.run(32), without)
    twin.close_baseline()
    return twin


def following(twin):
    corrector, model = Corrector(1), twin.correction()

    def correct(t, *state):
        if round(t / DT) % 100 == 0:
            corrector.load(model, t)
        return corrector.step(t, t, *np.c_[list(state)]).offset[0]

    return correct


def distance(run, path):
    return np.sqrt(np.mean((run[1]["output_position"] - path)[400:] ** 2))


@pytest.fixture(scope="module")
def states(twin_of):
    """When new, and two days later when worn."""
    new = baseline(twin_of(), NEW).state()
    watch(twin := twin_of(new), 2, WORN.run(62))
    return new, twin.state()


@pytest.mark.parametrize("mode", ["restore", "ideal"])
def test_offsets_bring_a_worn_link_to_its_new_or_its_commanded_path(twin_of, states, mode):
    plain = WORN.run(12, UNSEEN)
    path = NEW.run(12, UNSEEN)[1]["output_position" if mode == "restore" else "reference_position"]
    corrected = WORN.run(12, UNSEEN, following(twin_of(states[1], mode)))
    assert distance(corrected, path) < 0.25 * distance(plain, path)


def test_a_healthy_joint_is_left_alone(twin_of, states):
    twin = twin_of(states[0])
    assert watch(twin, 1, NEW.run(22, UNSEEN)).offset.preview < 5e-5
    assert abs(NEW.run(5, UNSEEN, following(twin))[1]["offset"]).max() < 5e-5


def test_wear_two_days_after_the_baseline_is_no_part_of_it(twin_of, states):
    shift = twin_of(states[1]).condition().joints["swing"].estimates.stiffness
    assert shift.value == pytest.approx(5000 / 8000 - 1, abs=0.06)


@pytest.mark.parametrize(
    ("mode", "applied"), [("restore", True), ("ideal", True), ("ideal", False)]
)
def test_applied_offsets_are_noticed_and_leave_the_stiffness_right(twin_of, states, mode, applied):
    twin = twin_of(states[1], mode)
    found = watch(twin, 3, WORN.run(52, UNSEEN, following(twin) if applied else None)).offset
    assert found.applied == applied
    assert found.servo_stiffness.value == pytest.approx(WORN.kp, rel=0.05)


@pytest.mark.parametrize(
    ("washout", "feedforward", "droops"), [(0, 0, True), (0, 1, False), (6, 0, False)]
)
def test_the_loop_is_identified(twin_of, washout, feedforward, droops):
    twin = baseline(twin_of(), replace(NEW, washout=washout, feedforward=feedforward))
    watch(twin, 1, replace(NEW, washout=washout, feedforward=feedforward).run(32, UNSEEN))
    loop = twin._parts.servo_loops.loop(0)
    assert (loop.stiffness.value, loop.washout) == pytest.approx((1500, washout), rel=0.1)
    assert loop.droops == droops


def test_a_following_error_that_is_not_the_loops_gives_no_stiffness(twin_of):
    t, signals = NEW.run(22)
    signals["reference_position"] = signals["position"] + 0.003 * np.sin(7 * t)[:, None]
    found = watch(twin_of(), 0, (t, signals)).offset
    assert isinstance(found.servo_stiffness, Unknown)
    assert "PID" in found.lacking["friction"]


@pytest.mark.parametrize("seal", [0.0, 2.0])
def test_friction_beyond_the_gear_is_measured(twin_of, seal):
    twin = baseline(twin_of(), plant := replace(WORN, seal=seal))
    watch(twin, 1, plant.run(32, UNSEEN))
    assert twin._parts.backlash.output_friction(0).value == pytest.approx(seal, abs=0.35)
    assert max(seal - 1, 0) <= twin.correction().offset.output_friction[0] <= seal + 0.05


def test_a_gear_that_stays_on_one_flank_is_not_called_tight(twin_of):
    twin, plant = twin_of(), replace(WORN, seal=1.0, friction=4.0)
    twin.begin_baseline()
    watch(twin, 0, plant.run(32, centre=1.5))
    twin.close_baseline()
    own = watch(twin, 1, plant.run(32, UNSEEN, centre=1.5))
    assert isinstance(own.estimates.backlash, Unknown)
    assert "twin maintenance measure" in own.offset.lacking["backlash"]


def test_without_effort_a_data_sheet_and_a_reading_by_hand_serve(twin_of):
    twin = twin_of(mode="ideal", ratings={"stiffness": 5000})
    twin.measured("swing", "backlash", ByHand(0.01, 5e-4, EPOCH))
    stiff = replace(WORN, kp=6000.0, washout=20, seal=0.6)
    plain, corrected = (stiff.run(10, UNSEEN, way) for way in (None, following(twin)))
    path = plain[1]["reference_position"]
    assert distance(corrected, path) < 0.3 * distance(plain, path)
    assert list(twin.condition().joints["swing"].offset.lacking) == ["friction"]


def test_without_a_urdf_the_gear_gets_nothing_and_the_status_says_why(twin_of):
    twin = twin_of(mode="ideal", urdf=None, ratings={"stiffness": 5000})
    twin.measured("swing", "backlash", ByHand(0.01, 5e-4, EPOCH))
    assert "URDF" in twin.condition().joints["swing"].offset.withheld
    assert not WORN.run(3, correct=following(twin))[1]["offset"].any()


def test_without_a_baseline_a_slight_load_does_not_decide_the_flank(twin_of):
    """Most of a vertical axis's load is then the friction beyond its gear, which is a guess."""
    twin = twin_of(mode="ideal")
    twin.measured("swing", "backlash", ByHand(0.004, 2e-4, EPOCH))
    t, signals = NEW.run(5)
    watch(twin, 0, (t, {name: x / 100 for name, x in signals.items()}), without=["effort"])
    offset = twin.correction().offset
    assert offset.flank_width[0] >= offset.output_friction[0] == pytest.approx(0.15 * 90 / 30)


def test_a_retuned_loop_is_taken_at_once_if_it_is_stiffer(twin_of, states):
    found = watch(twin_of(states[1]), 3, replace(WORN, kp=4500.0).run(11, UNSEEN)).offset
    assert found.servo_stiffness.value == pytest.approx(4500, rel=0.1)


def test_droop_stays_cancelled_where_coarse_counts_hide_the_rest(twin_of):
    twin, soft = twin_of(mode="ideal", max_offset=0.1), replace(NEW, kp=300.0, friction=0.5)
    state = baseline(twin, soft).state()
    t, signals = soft.run(52, UNSEEN, following(twin_of(state, "ideal", max_offset=0.1)))
    signals["position"] = np.round(signals["position"] / 0.006) * 0.006
    found = watch(twin_of(state, "ideal", max_offset=0.1), 1, (t, signals), ["output_position"])
    assert found.offset.applied
    assert "droop" not in found.offset.lacking


def test_one_reading_by_hand_is_nothing_to_restore_to(twin_of):
    twin = twin_of()
    twin.measured("swing", "backlash", ByHand(0.004, 2e-4, EPOCH))
    assert "baseline" in twin.condition().joints["swing"].offset.lacking["backlash"]


def test_the_status_says_that_the_reference_has_stopped(twin_of, states):
    found = watch(twin_of(states[1]), 3, WORN.run(3), ["reference_position", "reference_velocity"])
    assert "reference" in found.offset.withheld
