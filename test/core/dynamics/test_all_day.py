"""As a factory runs it: from cold, with its own baseline, no thermometer and little or no model."""

import re
from dataclasses import replace

import numpy as np
import pinocchio
import pytest
from numpy.testing import assert_allclose
from plant import DAY, EPOCH, JOINTS, URDF, Robot, feed, shift_work, work

from twin_node.common.signals import JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import Config
from twin_node.state.status import status

LIMIT = '<limit lower="-9" upper="9" effort="1000" velocity="9"/>'


def read(twin, key="friction_shift", field="value"):
    joints = status(twin.condition())["joints"].values()
    return np.array([joint[key].get(field) for joint in joints], float)


def warnings(twin):
    return [(a.kind, a.joint) for a in twin.condition().alerts if a.level != "info"]


@pytest.fixture(scope="module", params=["urdf", "massless", "none"])
def cell(request, tmp_path_factory):
    """Makes copies of a twin that has watched the first minutes of one shift."""
    bare = {"urdf": None, "tool_links": []} if request.param == "none" else {}
    robot = Robot(tmp_path_factory.mktemp("cell")).configure(**bare)
    if request.param == "massless":
        text = re.sub("<inertial>.*?</inertial>", "", URDF, flags=re.S)
        (robot.folder / "three.urdf").write_text(text)
    robot.store(shift_work(0, 240))
    return robot.twin


def test_a_warm_up_and_a_winter_morning_are_not_wear(cell):
    twin = cell()
    for block in (shift_work(1, 120), shift_work(100, 60, hall=8)):
        feed(twin, block)
        assert (abs(read(twin)) < np.minimum(2 * read(twin, field="sd"), 0.08)).all()
    assert not warnings(twin)


def test_a_winter_morning_is_stated_to_be_less_sure_than_a_mild_one(cell):
    mild, winter = (feed(cell(), shift_work(100, 45, hall=hall)) for hall in (21, 5))
    assert (read(winter, field="sd") > read(mild, field="sd") + 0.01).all()


def test_a_worn_elbow_is_measured_and_named(cell):
    twin = feed(cell(), shift_work(1, 45, shift=[0, 0, 0.4]))
    assert_allclose(read(twin), [0, 0, 0.4], atol=0.07)
    assert warnings(twin) == [("friction", "bend")]


def test_slow_wear_is_alerted_by_the_stated_sensitivity(cell):
    twin = cell()
    stated = read(twin, "sensitivity")[1]
    assert 0.15 <= stated < 0.25
    for day, shift in enumerate(np.arange(0.04, stated + 0.08, 0.04), 1):
        feed(twin, shift_work(day, 25, shift=[0, shift, 0]))
        assert shift > 0.13 or not warnings(twin)
    assert warnings(twin) == [("friction", "lift")]


def test_a_baseline_made_warm_does_not_make_the_next_morning_wear(tmp_path):
    twin = TwinCore(Robot(tmp_path).configure().config)
    feed(twin, shift_work(0, 600, hall=40, warming=0, rate=25))
    feed(twin, shift_work(1, 90, rate=25))
    assert (abs(read(twin)) < 0.08).all()
    assert not warnings(twin)


def test_wear_during_the_first_warm_up_is_not_taken_for_heat(tmp_path):
    grown = np.interp(np.arange(600 * 25) / 25, [180, 420], [0, 0.4])
    block = shift_work(0, 600, warming=0, shift=np.outer(grown, [0, 0, 1]), rate=25)
    twin = feed(TwinCore(Robot(tmp_path).configure().config), block)
    assert warnings(twin) == [("friction", "bend")]


def test_the_observer_starts_from_a_measured_hall(tmp_path):
    def winter_temperature(measured):
        def day(number, seconds, hall):
            block = shift_work(number, seconds, hall=hall, rate=25)
            return replace(block, ambient_temperature=0 * block.t + (hall if measured else np.nan))

        twin = TwinCore(Robot(tmp_path).configure().config)
        feed(twin, day(0, 90, 21), day(100, 30, 8))
        assert not warnings(twin)
        return twin.condition().joints["yaw"].temperature

    assert winter_temperature(measured=True) == pytest.approx(9, abs=1)
    assert winter_temperature(measured=False) == pytest.approx(23, abs=1)


def test_friction_is_found_at_the_speed_of_a_gait(tmp_path):
    def swung(day, pace, **how):
        block = work(day, 20, rate=500, pace=pace, size=0.15, **how)
        return replace(block, effort=np.roll(block.effort, 1, axis=0))[1:]  # A sample late.

    twin = TwinCore(Robot(tmp_path).configure({"ratings": {"peak_torque": 1e4}}).config)
    twin.begin_baseline()
    feed(twin, swung(0, 6.0)).close_baseline()
    feed(twin, swung(1, 7.5, shift=[0, 0, 0.4]))
    assert_allclose(read(twin), [0, 0, 0.4], atol=0.08)
    assert warnings(twin) == [("friction", "bend")]


@pytest.mark.parametrize("seed", range(2))
def test_a_baseline_of_thirty_joints_converges(tmp_path, seed):
    rng, count = np.random.default_rng(seed), 30
    link = (
        '<link name="l{0}"><inertial><origin xyz="0.1 0 0"/><mass value="{3}"/><inertia ixx="0.01"'
        ' iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link><joint name="j{0}"'
        ' type="continuous"><parent link="{1}"/><child link="l{0}"/><origin xyz="0.2 0 0"/>'
        '<axis xyz="{2}"/></joint>'
    )
    parents = ["base", *(f"l{i - 1 if i % 6 else 0}" for i in range(1, count))]

    def urdf(masses):
        axes = ["0 0 1", "0 1 0", "1 0 0"] * 10
        links = map(link.format, range(count), parents, axes, masses)
        return f'<robot name="tree"><link name="base"/>{"".join(links)}</robot>'

    (tmp_path / "tree.urdf").write_text(urdf(np.ones(count)))
    text = urdf(rng.uniform(0.8, 1.2, count)).replace('"continuous">', f'"revolute">{LIMIT}')
    model, rates = pinocchio.buildModelFromXML(text), rng.uniform(0.8, 2, count)
    names = list(model.names)[1:]

    def day(number, shift):
        t, scratch = np.arange(0, 25, 0.02)[:, None], model.createData()
        q, v = np.sin(rates * t + number), rates * np.cos(rates * t + number)
        rows = zip(q, v, -(rates**2) * q, strict=True)
        load = np.array([pinocchio.rnea(model, scratch, *row).copy() for row in rows])
        effort = load + (1 + shift) * (2 * np.sign(v) + v) + rng.normal(0, 0.1, v.shape)
        t = EPOCH + number * DAY + t[:, 0]
        return JointBlock.of(t, count, position=q, velocity=v, effort=effort)

    twin = TwinCore(
        Config(robot="tree", urdf=tmp_path / "tree.urdf", joints={n: {} for n in names})
    )
    twin.begin_baseline()
    feed(twin, day(0, 0.0)).close_baseline()
    worn = 0.3 * np.eye(count)[rng.integers(count)]
    assert_allclose(read(feed(twin, day(1, worn)[:750])), worn, atol=0.06)


def test_a_joint_whose_wear_would_not_show_is_unknown(tmp_path):
    def day(number):  # A direct drive whose current is far noisier than its friction is large.
        block = work(number, 40, rate=50)
        noise = np.random.default_rng(number).normal(0, 150, len(block))
        return replace(block, effort=block.effort + np.outer(noise, [0, 0, 1]))

    twin = TwinCore(Robot(tmp_path).configure({"ratings": {"peak_torque": 1e4}}).config)
    twin.begin_baseline()
    feed(twin, day(0)).close_baseline()
    yaw, _, bend = status(feed(twin, day(1)).condition())["joints"].values()
    assert yaw["sensitivity"]["value"] < 0.25
    assert bend["friction_shift"] == bend["sensitivity"]
    assert "does not part its friction" in bend["sensitivity"]["reason"]


def test_wear_on_all_joints_is_wear_when_it_is_gradual(commissioned):
    twin = commissioned.twin()
    for day in range(1, 6):
        feed(twin, work(4 + day, 60, shift=0.05 * day, celsius=30, rate=25))
    assert sorted(warnings(twin)) == sorted(("friction", joint) for joint in JOINTS)


def test_new_grease_in_all_joints_is_no_fault_and_hides_none(commissioned):
    twin = commissioned.twin()
    twin.maintain(JOINTS, "regrease", EPOCH + 4 * DAY)
    feed(twin, work(5, 150, shift=-0.35, celsius=30, rate=25))
    assert not warnings(twin)
    feed(twin, work(6, 30, shift=[-0.35, 0.25, -0.35], celsius=30))
    assert warnings(twin) == [("friction", "lift")]
