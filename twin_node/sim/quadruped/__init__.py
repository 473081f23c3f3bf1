"""A quadruped on the simulated actuators, walking in MuJoCo. docs/simulator.md is the manual.

    config = parse_config(robot_document())
    new, worn = record(Outing(), Outing(TROT, start=86_400, age={"lf_knee": 0.95}), seconds=20)

Importing this needs no MuJoCo; running it does.
"""

from twin_node.sim.quadruped.gait import STAND, TROT, WALK, Gait
from twin_node.sim.quadruped.life import QuadrupedLife
from twin_node.sim.quadruped.robot import FEET, JOINTS, URDF, robot_document
from twin_node.sim.quadruped.walkers import RATE, Outing, record

__all__ = [
    "FEET",
    "JOINTS",
    "RATE",
    "STAND",
    "TROT",
    "URDF",
    "WALK",
    "Gait",
    "Outing",
    "QuadrupedLife",
    "record",
    "robot_document",
]
