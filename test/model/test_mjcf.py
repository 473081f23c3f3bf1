"""MJCF as the description, against MuJoCo's own inverse dynamics."""

import sys

import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose

from twin_node.common.errors import ConfigError
from twin_node.model import urdf
from twin_node.model.config import parse_config
from twin_node.model.joint import declared_friction
from twin_node.model.robot import describe_robot

ARM = """<mujoco model="arm">{head}<worldbody><body name="base" euler="5 10 0">{base}
<geom size=".1"/><site name="post"/>
<body name="upper" pos="0 0 .3" {upper}><joint name="a" axis="0 1 0" {a}/>
  <geom type="capsule" fromto="0 0 0 .3 0 .1" size=".03"/>{more}
  <frame pos=".3 0 0" euler="0 90 0"><body name="lower" zaxis="1 1 0">
    <joint name="b" axis="1 2 0" {b}/><geom type="box" size=".1 .02 .03" pos=".1 0 0"/>
    <body name="hand" pos=".2 0 0"><joint name="c" type="slide" axis="1 0 1" {c}/>
      <inertial pos=".01 .02 0" mass=".7" fullinertia=".004 .005 .006 .001 0 .0005"/>{hand}
      <site name="tip" pos=".1 0 0"/>
    </body></body></frame></body></body></worldbody>{tail}</mujoco>"""
WEDGE = "v 0 0 0\nv .3 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
MESH = {"head": '<asset><mesh file="wedge.obj"/></asset>'}
SHAPE = '<geom name="shape" type="mesh" mesh="wedge"/>'


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(urdf, "converted", lambda convert, *arguments: convert(*arguments))


def write(folder, name="arm.xml", **parts):
    blanks = dict.fromkeys(["head", "base", "upper", "a", "b", "c", "more", "hand", "tail"], "")
    (folder / "wedge.obj").write_text(WEDGE)
    (folder / "steel.xml").write_text('<mujoco><default><geom density="7800"/></default></mujoco>')
    (path := folder / name).write_text(ARM.format(**blanks | parts))
    return path


def described(path, joints="abc", **keys):
    document = {"robot": "r", "urdf": str(path), "joints": {name: {} for name in joints}}
    return describe_robot(parse_config(document | keys))


def assert_same_torques(robot, model):
    (chain,), data = robot.chains, mujoco.MjData(model)
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    armature, damping = [j.armature for j in robot.joints], declared_friction(robot.joints).viscous
    for q, v, a in np.random.default_rng(0).uniform(-2, 2, (5, 3, model.nv)):
        data.qpos, data.qvel, data.qacc = q, v, a
        mujoco.mj_inverse(model, data)
        ours = chain.body.regressor(q[None], v[None], a[None])[0] @ chain.body.nominal
        assert_allclose(ours + armature * a + damping * v, data.qfrc_inverse, atol=1e-8)


MODELS = {
    "plain": {},
    "classes": {
        "head": '<default><joint damping="2"/><default class="big"><geom density="3000"/>'
        '<joint armature=".3" pos="0 0 .05"/></default></default>',
        "upper": 'childclass="big"',
    },
    "radians": {"head": '<compiler angle="radian" eulerseq="ZYX"/>', "a": 'ref="0.4"'},
    "include": {"head": '<include file="steel.xml"/>'},
    "ref": {"a": 'ref="30" pos=".1 0 .1"', "b": 'ref="-90"', "c": 'ref=".2"'},
    "groups": {
        "head": '<compiler inertiagrouprange="0 1"/>',
        "more": '<geom size=".2" group="3" pos="1 0 0"/>',
    },
    "mesh": MESH | {"more": SHAPE},
    "geoms over inertial": MESH | {"hand": SHAPE, "tail": '<compiler inertiafromgeom="true"/>'},
    "bolted on": {
        "more": '<body pos="0 .1 0" euler="0 0 40"><geom size=".05" pos=".1 0 0"/></body>'
    },
    "wall": {"head": '<option gravity="9.81 0 0"/>'},
}


@pytest.mark.parametrize("parts", MODELS.values(), ids=MODELS)
def test_the_torques_are_mujocos(tmp_path, in_process, parts):
    path = write(tmp_path, **parts)
    assert_same_torques(described(path), mujoco.MjModel.from_xml_path(str(path)))


def test_a_body_may_have_several_joints(tmp_path, in_process):
    path = write(tmp_path, a='pos="0 0 .1"', more='<joint name="d" pos=".1 0 0" ref="20"/>')
    assert_same_torques(described(path, "adbc"), mujoco.MjModel.from_xml_path(str(path)))


def test_any_suffix_will_do_and_needless_files_may_be_missing(tmp_path):
    head = '<include file="steel.xml"/><asset><mesh file="wedge.obj"/>'
    parts = {"hand": SHAPE, "tail": '<contact><pair geom1="shape" geom2="shape"/></contact>'}
    model = mujoco.MjModel.from_xml_path(str(write(tmp_path, head=head + "</asset>", hand=SHAPE)))
    head += '<texture type="2d" file="wood.png"/><material name="wood" texture="wood"/></asset>'
    path = write(tmp_path, "arm.mjcf", head=head, **parts)
    (tmp_path / "wedge.obj").unlink()
    assert_same_torques(described(path), model)


def test_limits_friction_sites_and_gravity(tmp_path, in_process):
    path = write(
        tmp_path,
        head='<option gravity="1 0 0"/>',
        a='range="-90 45" frictionloss="1.5" actuatorfrcrange="-30 30"',
        tail='<actuator><motor joint="b" gear="50" ctrlrange="-2 2"/>'
        '<position joint="c" kp="100" ctrlrange="-1 1"/></actuator>',
    )
    robot = described(path, tool_links=["tip"], gravity=[0, 0, 0])
    a, b, c = (joint.declared for joint in robot.joints)
    assert (a.lower, a.upper, a.friction) == pytest.approx((-np.pi / 2, np.pi / 4, 1.5))
    assert (b.type, c.type, b.lower, c.upper) == ("continuous", "prismatic", None, None)
    assert [joint.peak_torque for joint in robot.joints] == [30, 100, None]
    body, still = robot.chains[0].body, np.zeros((1, 3))
    assert_allclose(body.attachments[20:24, 0], [1, 0.1, 0, 0])
    assert not body.regressor(still, still, still).any()


@pytest.mark.parametrize(
    ("parts", "joints", "reason"),
    [
        ({"base": "<freejoint/>"}, "abc", "the base floats"),
        ({"b": 'stiffness="3"'}, "b", "spring"),
        ({"head": '<option density="1000"/>'}, "abc", "fluid"),
        ({"tail": '<equality><joint joint1="c" joint2="b"/></equality>'}, "bc", "mimic"),
        ({"tail": '<equality><weld body1="upper" body2="hand"/></equality>'}, "bc", "loop"),
        ({"tail": '<equality><weld body1="hand" active="false"/></equality>'}, "", ""),
        ({"tail": '<tendon><fixed><joint joint="a" coef="1"/></fixed></tendon>'}, "a", "tendon"),
        (
            {"tail": '<tendon><spatial><site site="post"/><site site="tip"/></spatial></tendon>'},
            "abc",
            "tendon",
        ),
    ],
)
def test_a_joint_with_other_loads_is_not_modelled(tmp_path, in_process, parts, joints, reason):
    robot = described(write(tmp_path, **parts))
    assert [j.name for j in robot.joints if j.unmodelled] == list(joints)
    assert all(reason in j.unmodelled for j in robot.joints if j.unmodelled)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (MESH | {"more": SHAPE}, "wedge.obj.*takes its mass from its meshes"),
        ({"b": 'type="ball"'}, "`b` is a ball joint"),
        ({"a": 'class="none"'}, "MuJoCo cannot load it.*class"),
        ({"head": '<include file="gone.xml"/>'}, "gone.xml"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(tmp_path, in_process, parts, cause):
    path = write(tmp_path, **parts)
    (tmp_path / "wedge.obj").unlink()
    with pytest.raises(ConfigError, match=f"arm.xml: .*{cause}"):
        described(path)


def test_a_model_that_contains_itself_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"arm\.xml: "):
        described(write(tmp_path, head='<asset><model name="me" file="arm.xml"/></asset>'))


def test_without_mujoco_it_says_what_to_install(tmp_path, in_process, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    monkeypatch.delitem(sys.modules, "twin_node.model.mjcf", raising=False)
    with pytest.raises(ConfigError, match="pip install mujoco"):
        described(write(tmp_path))
