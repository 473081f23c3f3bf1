"""`twin init` finds the joints of echoed topics and of LeRobot datasets."""

import json

import polars as pl
import pytest
from plant import command

from twin_node.model.config import load_config

ROS1 = "%time,field.header.seq,field.header.stamp,field.header.frame_id,"
ROS1 += "field.name0,field.name1,field.position0,field.position1\n"


def ros2(path):
    path.write_text("".join(f"500,{n * 10**7},,pan,tilt,0.1,0.2,,\n" for n in range(50)))


def ros1(path):
    rows = (f"{n * 10**7},{n},{n * 10**7},,pan,tilt,0.1,0.2\n" for n in range(50))
    path.write_text(ROS1 + "".join(rows))


def lerobot(path, names=("pan.pos", "tilt.pos")):
    for folder in ("meta", "data/chunk-000"):
        (path / folder).mkdir(parents=True)
    info = {"features": {"observation.state": {"names": names}}}
    (path / "meta/info.json").write_text(json.dumps(info))
    frames = {"observation.state": [[0.1, 0.2]] * 50, "timestamp": [n / 30 for n in range(50)]}
    pl.DataFrame(frames).write_parquet(path / "data/chunk-000/file-000.parquet")


@pytest.mark.parametrize("write", [ros2, ros1, lerobot])
def test_the_joints_are_found(tmp_path, write):
    write(tmp_path / "run")
    done = command("init", tmp_path / "run", "--config", tmp_path / "robot.yaml")
    assert (done.code, done.err) == (0, "")
    assert load_config(tmp_path / "robot.yaml").joint_names == ("pan", "tilt")


def test_a_dataset_without_names_has_none(tmp_path):
    lerobot(tmp_path / "run", names=None)
    done = command("init", tmp_path / "run", "--config", tmp_path / "robot.yaml")
    assert (done.code, "found no joints" in done.err) == (2, True)
