"""What is read from a URDF, and what is said of a file that is none."""

import math

import pytest
from numpy.testing import assert_allclose

from twin_node.common.errors import ConfigError
from twin_node.model.config import parse_config
from twin_node.model.joint import declared_friction
from twin_node.model.robot import describe_robot
from twin_node.model.urdf import Urdf, UrdfJoint

TEXT = """<robot name="bras-é"><!-- ${not} a macro -->
<link name="base"/><link name="b"/><link name="c"/><link name="tool"/>
<link name="a"><inertial><origin xyz="0.5 0 0"/><mass value="2"/>
  <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="turn" type="continuous"><parent link="base"/><child link="a"/>
  <dynamics friction="1.5" damping="0.25"/></joint>
<joint name="slide" type="prismatic"><parent link="a"/><child link="b"/>
  <limit lower="-0.1" upper="0.2" effort="30" velocity="1e10"/></joint>
<joint name="finger" type="revolute"><parent link="b"/><child link="c"/><mimic joint="slide"/>
  <limit upper="1" effort="0" velocity="2"/></joint>
<joint name="flange" type="fixed"><parent link="c"/><child link="tool"/></joint>
<ros2_control name="hardware"><joint name="turn"/></ros2_control></robot>"""


def described(path, joints=("slide", "turn")):
    document = {"robot": "r", "urdf": str(path), "joints": {name: {} for name in joints}}
    return describe_robot(parse_config(document))


def test_the_movable_joints_are_read_in_the_files_order():
    assert list(Urdf(TEXT, "text").joints.items()) == [
        ("turn", UrdfJoint("continuous", "a", None, (-math.inf, math.inf), None, None, 1.5, 0.25)),
        ("slide", UrdfJoint("prismatic", "b", None, (-0.1, 0.2), 30, None)),
        ("finger", UrdfJoint("revolute", "c", "slide", (0, 1), None, 2)),
    ]


def test_a_links_own_inertia_is_about_its_frame():
    urdf = Urdf(TEXT, "text")
    assert_allclose(urdf.inertial("a"), [2, 1, 0, 0, 1, 0, 1.5, 0, 0, 1.5])
    assert not urdf.inertial("b").any()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_a_file_is_read_in_the_encoding_that_it_declares(tmp_path, encoding):
    path = tmp_path / "r.urdf"
    path.write_text(f'<?xml version="1.0" encoding="{encoding}"?>{TEXT}', encoding)
    urdf = Urdf.read(path)
    assert urdf.name == "bras-é"
    assert urdf.expanded() is urdf
    assert "${not} a macro" in urdf.text


def test_the_description_follows_the_configurations_order(tmp_path):
    (path := tmp_path / "r.urdf").write_text(TEXT, "utf-8")
    robot = described(path)
    assert [joint.peak_torque for joint in robot.joints] == [30, None]
    assert declared_friction(robot.joints).coulomb.tolist() == [0, 1.5]
    assert "moves with finger" in robot.joints[0].unmodelled
    assert [chain.columns for chain in robot.chains] == [[1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<robot", "not a readable URDF"),
        ('<?xml version="1.0" encoding="none"?><robot/>', "not a readable URDF"),
        (TEXT.replace('<link name="base"/>', ""), "not a valid URDF"),
        (TEXT.replace('friction="1.5"', 'friction="high"'), "not a valid URDF"),
        ('<robot xmlns:x="http://ros.org/wiki/xacro"><x:arm/></robot>', "this is a xacro file"),
        (TEXT.replace('"slide"', '"other"'), "joints.slide is not a movable joint here: turn"),
    ],
    ids=["cut", "encoding", "no link", "no number", "xacro", "another robot"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "r.urdf").write_text(text, "utf-8")
    with pytest.raises(ConfigError, match=f"r.urdf: {cause}"):
        described(path)


@pytest.mark.parametrize(
    ("limits", "declared"),
    [
        ((-0.1, 0.2), (-0.1, 0.2)),
        ((0.0, 1.0), (0.0, 1.0)),
        ((0.0, 0.0), (None, None)),
        ((-1e16, 2.0), (None, 2.0)),
        ((-math.inf, math.inf), (None, None)),
    ],
)
def test_a_position_limit_is_none_unless_declared(limits, declared):
    joint = UrdfJoint(position_limits=limits)
    assert (joint.lower, joint.upper) == declared


def test_a_link_may_have_the_name_of_a_joint(tmp_path):
    (path := tmp_path / "r.urdf").write_text(
        TEXT.replace('"b"', '"slide"').replace('"a"', '"turn"'), "utf-8"
    )
    (chain,) = described(path).chains
    assert (chain.body.tools, chain.body.nominal[0]) == (("turn",), 2)
