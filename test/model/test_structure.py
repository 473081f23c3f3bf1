"""The springs of a linkage, against textbook beam formulas and a finely segmented MuJoCo arm."""

from dataclasses import replace

import elastic_arm as rig
import numpy as np
import pytest

from twin_node.common.errors import ConfigError
from twin_node.model.config import load_config, parse_config
from twin_node.model.mechanism import Mechanism
from twin_node.model.physics import beam
from twin_node.model.robot import describe_robot
from twin_node.model.structure import point_mass

G, L, EI, GJ, MASS = 9.81, 0.8, 2e4, 1.5e4, 5.0
BEAM = {"bending_stiffness": EI, "torsional_stiffness": GJ}
BOOM = """<robot name="boom"><link name="floor"/><link name="column"/><link name="tool"/>
<joint name="foot" type="fixed"><parent link="floor"/><child link="column"/></joint>
<link name="boom"><inertial><origin xyz="{centre} 0 0"/><mass value="{own}"/>
<inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="j" type="{kind}"><parent link="column"/><child link="boom"/><origin xyz="0 0 1"/>
<axis xyz="{axis}"/><limit lower="-3" upper="3" effort="100" velocity="3"/></joint>
<joint name="end" type="fixed"><parent link="boom"/><child link="tool"/>
<origin xyz="0.8 {aside} 0"/></joint></robot>"""


@pytest.fixture
def boom(tmp_path):
    """Builds a level boom on one joint."""

    def build(links=None, ratings=None, **shape):
        usual = {"own": 0, "centre": L / 2, "kind": "revolute", "axis": "0 1 0", "aside": 0}
        (tmp_path / "boom.urdf").write_text(BOOM.format(**usual | shape))
        keys = {"robot": "boom", "urdf": "boom.urdf", "tool_links": ["tool"], "links": links or {}}
        config = parse_config(keys | {"joints": {"j": {"ratings": ratings}}}, tmp_path / "r.yaml")
        return describe_robot(config).structure

    return build


def droop(structure, payload=MASS, inertias=None):
    """How far the tool sinks, and how far it dips."""
    linkage = structure.carrying(inertias or {}, {"tool": point_mass(payload, np.zeros(3))})
    mechanism = Mechanism(linkage, 1)
    mechanism.load(np.zeros((3, 1)))
    twist = mechanism.jacobians()[0] @ mechanism.yielded
    return -twist[2], twist[4]


def test_a_load_at_the_tip(boom):
    force = MASS * G
    assert droop(boom({"boom": BEAM})) == pytest.approx(
        (force * L**3 / 3 / EI, force * L**2 / 2 / EI)
    )


@pytest.mark.parametrize(("at_root", "at_tip"), [(0, 0), (4, 0), (0, 4)])
def test_its_own_weight_with_a_motor_at_one_end(boom, at_root, at_tip):
    own = 3 + at_root + at_tip
    structure = boom({"boom": BEAM}, own=own, centre=L * (1.5 + at_tip) / own)
    expected = G * L**3 * (3 / 8 + at_tip / 3) / EI, G * L**2 * (3 / 6 + at_tip / 2) / EI
    assert droop(structure, 0.0) == pytest.approx(expected)


def test_a_payload_among_identified_masses_bends_the_last_link(boom):
    structure = boom({"boom": BEAM}, own=3)
    both = point_mass(3, np.array([L / 2, 0, 0])) + point_mass(MASS, np.array([L, 0, 0]))
    assert droop(structure, 0.0, {0: both}) == pytest.approx(droop(structure))


def test_a_load_to_one_side_twists_it(boom):
    structure = boom({"boom": BEAM | {"ends": [[0, 0, 0], [L, 0, 0]]}}, aside=0.3)
    assert droop(structure)[0] == pytest.approx(MASS * G * (L**3 / 3 / EI + 0.3**2 * L / GJ))


def test_a_column_bends_under_the_moment(boom):
    assert droop(boom({"column": BEAM}))[0] == pytest.approx(MASS * G * L * 1.0 / EI * L)


@pytest.mark.parametrize(
    ("shape", "squared_lever"),
    [
        ({"axis": "0 0 1"}, L**2),
        ({"axis": "0 1 0"}, 0),
        ({"axis": "0 1 0", "kind": "prismatic"}, L**2),
    ],
)
def test_a_bearing_tilts_about_all_but_its_own_axis(boom, shape, squared_lever):
    structure = boom(ratings={"tilt_stiffness": 1e5}, **shape)
    assert droop(structure)[0] == pytest.approx(MASS * G * squared_lever / 1e5, abs=1e-12)


@pytest.mark.parametrize(
    ("turned", "cm4", "web"), [({}, 54.2, 0.08), ({"width_axis": [0, 0, 1]}, 18.0, 0.04)]
)
def test_a_box_stands_on_edge_unless_it_is_turned(boom, turned, cm4, web):
    """The moments are a steel table's for 80 × 40 × 3, whose corners are round."""
    link = {"box": {"width": 0.04, "height": 0.08, "wall": 0.003}, "material": "steel", **turned}
    expected = MASS * G * (L**3 / 3 / (205e9 * cm4 * 1e-8) + L / (79e9 * 0.006 * web))
    assert droop(boom({"boom": link}))[0] == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize(("height", "factor"), [(1, 0.141), (2, 0.229), (5, 0.291)])
def test_a_solid_bar_twists_as_saint_venant_found(height, factor):
    assert beam.box(1, height, 0.5, 1, 1).torsion == pytest.approx(factor * height, rel=0.04)


@pytest.mark.parametrize(
    ("links", "shape", "named"),
    [
        ({"bom": BEAM}, {}, "links.bom is not a link here: floor, column"),
        ({"boom": {}}, {}, "links.boom: give one of"),
        ({"boom": BEAM | {"rigid": True}}, {}, "links.boom: give one of"),
        ({"boom": {"tube": {"diameter": 0.08}}}, {}, "needs either `material` or"),
        ({"boom": {"tube": {"diameter": 80}}}, {}, "diameter: should be in metres"),
        ({"boom": {"tube": {"diameter": 0.08, "wall": 0.05}}}, {}, "must not exceed half"),
        ({"boom": {"tube": {"diameter": 0.08}, "youngs_modulus": 69}}, {}, "should be in Pa"),
        ({"boom": BEAM | {"material": "steel"}}, {}, "only for a `tube` or `box`"),
        ({"tool": BEAM}, {}, "links.tool has no length"),
        ({"boom": BEAM, "tool": BEAM}, {}, "links.tool is fixed to boom"),
        ({"column": BEAM}, {"kind": "prismatic"}, "give its `ends`"),
        ({"boom": {"bending_stiffness": [1, 2]}}, {"axis": "1 0 0"}, "needs a `width_axis`"),
    ],
)
def test_a_link_that_makes_no_sense_is_named(boom, links, shape, named):
    with pytest.raises(ConfigError, match=named):
        boom(links, **shape)


@pytest.mark.parametrize("straight", [None, 2, 4], ids=["anywhere", "elbow", "wrist"])
def test_offsets_take_the_tool_back_also_at_a_singularity(tmp_path, straight):
    arm = rig.ElasticArm(tuple(replace(each, zones=(1e12,) * 3) for each in rig.tight()))
    structure = describe_robot(load_config(rig.configure(tmp_path))).structure
    mechanism = Mechanism(structure.carrying({}, {"tool": point_mass(MASS, np.zeros(3))}), 6)
    poses, misses = rig.poses(np.random.default_rng(0), 21), []
    if straight:
        poses[:, straight] = np.linspace(-0.05, 0.05, len(poses))
    for pose in poses:
        mechanism.load(np.array([pose, 0 * pose, 0 * pose]))
        offsets = mechanism.against_sag(np.ones(6))
        misses.append([arm.settled(q, MASS) - arm.rigid(pose) for q in (pose, pose + offsets)])
        assert abs(offsets).max() < 0.02
    before, after = np.linalg.norm(misses, axis=2).T
    assert (after < before).all()
    assert after.mean() < 0.1 * before.mean()
