"""The measured UR10e runs (Innopolis University), set up as a user would."""

import numpy as np
import yaml
from plant import DAY, EPOCH, Robot, write_csv

from twin_node.common.signals import JointBlock

JOINTS = [
    f"{name}_joint"
    for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
]
NM_PER_AMPERE = [10.0, 10.6956, 8.4566, 9.0029, 9.48, 10.1232]  # The authors' estimates.


def load(path, day):
    """A run, with its effort in amperes."""
    table = np.loadtxt(path, delimiter=",")
    signals = {"position": table[:, 1:7], "velocity": table[:, 7:13], "effort": table[:, 13:19]}
    return JointBlock.of(EPOCH + day * DAY + table[:, 0] - table[0, 0], 6, **signals)


def commission(measured, folder):
    """A robot with its baseline, and the files of each role."""
    data = measured / "ur10e"
    roles = yaml.safe_load((data / "runs.yaml").read_text())
    runs = {role: [data / name for name in roles[role]] for role in roles if role != "seed"}
    robot = Robot(folder).configure(
        urdf=str(data / "ur10e.urdf"),
        tool_links=[],
        joints={
            name: {"gear_ratio": 101, "torque_per_effort": gain}
            for name, gain in zip(JOINTS, NM_PER_AMPERE, strict=True)
        },
        table={"time": 1, "position": "2-7", "velocity": "8-13", "effort": "14-19"},
    )
    files = [
        write_csv(folder / f"baseline{day}.csv", load(path, day), JOINTS)
        for day, path in enumerate(runs["baseline"])
    ]
    assert robot("replay", *files, "--baseline").code == 0
    return robot, runs
