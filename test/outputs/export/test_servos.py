"""A servo's torques are exported only where they are known in Nm."""

import re

import pytest
import yaml
from plant import Robot
from servo_arm import JOINTS, KT, RESISTANCE, Day, urdf

from twin_node.outputs.export.robot import condition


def test_only_servos_whose_load_shows_their_scale_are_exported(tmp_path):
    (tmp_path / "desk.urdf").write_text(urdf())
    document = {"robot": "desk", "urdf": "desk.urdf", "joints": {name: {} for name in JOINTS}}
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    (robot := Robot(tmp_path)).store(Day(0, seconds=25).block(), baseline=True)
    aged = condition(robot.config, robot.state, "now")
    said = "\n".join(aged.notes)

    assert "jaw keeps its declared friction and link: its torques are known only up to" in said
    assert "jaw" not in aged.joints.keys() | aged.links.keys()
    drive = re.search(r"lift is driven by its voltage: give it (.+)·\(V − (.+)·ω", said)
    assert list(map(float, drive.groups())) == pytest.approx([KT / RESISTANCE, KT], rel=0.25)
    assert "lift" in aged.joints
