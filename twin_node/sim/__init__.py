"""Simulated joints that age. docs/simulator.md is the manual. Importing this needs no PyTorch.

A batch of actuators, for a training loop or a physics engine:

    actuator = Actuator(STRAIN_WAVE, (4096, 6), dt=0.002, population=Population(), device="cpu")
    torque = actuator.step(command, position, velocity, link_inertia)
    actuator.reset(env_ids)

The same in the joints of a MuJoCo model:

    robot = MujocoRobot(model, data, PLANETARY)
    robot.step()  # In place of mj_step.

A six-joint arm whose elbow wears out, for the twin:

    config = parse_config(robot_document())
    life = Life(end=now)
    for batch in life.recordings():  # One a day; the first `life.baseline_days` are healthy.
        ...
    arm = life.live(start=now)  # As worn at the end; `day=0` gives it new.
    tick = arm.step(correction)  # One control cycle of `CYCLE` seconds.
"""

from twin_node.sim.actuator import Actuator, Reading
from twin_node.sim.ageing import PHASES, Ageing
from twin_node.sim.arm import CYCLE, JOINTS, URDF, robot_document
from twin_node.sim.bam import read_bam
from twin_node.sim.life import Life
from twin_node.sim.live import LiveArm, Tick
from twin_node.sim.mujoco import MujocoRobot
from twin_node.sim.population import Population
from twin_node.sim.presets import HOBBY_SERVO, PLANETARY, STRAIN_WAVE, XL330
from twin_node.sim.published import Latent
from twin_node.sim.servo import CurrentLoop, VoltageLoop
from twin_node.sim.spec import Drive, Spec
from twin_node.sim.truth import Truth

__all__ = [
    "CYCLE",
    "HOBBY_SERVO",
    "JOINTS",
    "PHASES",
    "PLANETARY",
    "STRAIN_WAVE",
    "URDF",
    "XL330",
    "Actuator",
    "Ageing",
    "CurrentLoop",
    "Drive",
    "Latent",
    "Life",
    "LiveArm",
    "MujocoRobot",
    "Population",
    "Reading",
    "Spec",
    "Tick",
    "Truth",
    "VoltageLoop",
    "read_bam",
    "robot_document",
]
