"""A six-joint desktop arm of bus servos, in MuJoCo. It shares no physics with the twin.

Each servo is a DC motor under P control, with a 12-bit encoder, a filtered velocity, a winding and
a case that warm, and a gear with Coulomb, viscous and load friction. One battery feeds them all.
"""

from dataclasses import dataclass, field

import mujoco
import numpy as np
import yaml

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import load_config

JOINTS = ("pan", "lift", "elbow", "flex", "roll", "jaw")
KT, RESISTANCE, ARMATURE = 1.2, 2.7, 0.025  # Nm/A, Ω at 25 °C, kg·m²
COULOMB, VISCOUS, LOAD_FACTOR = 0.05, 0.04, 0.2
SHEET = {"voltage": 7.4, "stall_torque": 2.9, "no_load_speed": 5.4}  # Some 12% low, and 5%.
EPOCH, DAY, DT, COUNT = 1_750_000_020.0, 86_400.0, 1 / 300, 2 * np.pi / 4096
_LINKS = [  # Axis, origin, centre of mass, kg.
    ("0 0 1", "0 0 0.05", "0 0 0.03", 0.12),
    ("0 1 0", "0.03 0 0.05", "0.07 0 0", 0.16),
    ("0 1 0", "0.115 0 0", "0.08 0 0", 0.15),
    ("0 1 0", "0.135 0 0", "0.04 0 0", 0.07),
    ("1 0 0", "0.06 0 0", "0.03 0 0", 0.09),
    ("0 0 1", "0.03 0 0", "0.02 0 0", 0.02),
]


def urdf(masses=1.0):
    text, parents = '<robot name="desk"><link name="base"/>', ("base", *JOINTS)
    for name, parent, link, scale in zip(
        JOINTS, parents, _LINKS, masses * np.ones(6), strict=False
    ):
        axis, origin, centre, mass = link
        text += f"""<link name="{name}"><inertial><origin xyz="{centre}"/>
<mass value="{mass * scale}"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
</inertial></link><joint name="{name}" type="revolute"><parent link="{parent}"/>
<child link="{name}"/><origin xyz="{origin}"/><axis xyz="{axis}"/>
<limit lower="-3" upper="3" effort="10" velocity="10"/></joint>"""
    return text + "</robot>"


@dataclass(frozen=True)
class Day:
    """One run of the arm, from a steady temperature."""

    day: int
    seconds: float = 40.0
    rate: int = 50
    program: int = 0
    pace: float = 1.0
    shift: np.ndarray = field(default_factory=lambda: np.zeros(6))  # Of all its friction.
    battery: tuple[float, float] = (7.8, 7.8)  # V at the start and at the end.
    case: float = 30.0  # °C
    heating: float = 12.0  # K/W from winding to case.
    payload: float = 0.0  # kg at the wrist.
    drops: bool = False  # The torque is switched off for 0.3 s in every 3.

    def block(self):
        masses = np.array([1.1, 0.9, 1.1, 1.15, 0.95 + self.payload / _LINKS[4][-1], 1.0])
        model = mujoco.MjModel.from_xml_string(urdf(masses))
        model.opt.timestep, model.dof_armature[:] = DT, ARMATURE
        model.dof_damping[:], model.dof_solimp[:, :2] = VISCOUS * (1 + self.shift), 0.999
        data, t = mujoco.MjData(model), np.arange(0, self.seconds, DT)
        rates = np.random.default_rng(self.program).uniform([[0.6], [1.7]], [[1.1], [2.6]], (2, 6))
        goals = ([[0.7], [0.2]] * np.sin(self.pace * rates * t[:, None, None])).sum(axis=1)
        flux, winding = KT * (1 - 0.0012 * (self.case - 25)), np.full(6, self.case)
        sag, speed, rows = 0.0, np.zeros(6), []
        for now, goal, cells in zip(t, goals, np.linspace(*self.battery, len(t)), strict=True):
            on, volts = not (self.drops and now % 3 > 2.7), cells - sag
            position = np.round(data.qpos / COUNT) * COUNT
            duty = on * np.round(np.clip(5 * (goal - position), -1, 1), 3)
            ohms = RESISTANCE * (1 + 0.00393 * (winding - 25))
            current = on * (duty * volts - flux * data.qvel) / ohms
            winding += DT / 30 * (self.heating * ohms * current**2 - (winding - self.case))
            sag, speed = 0.3 * max(duty @ current, 0), speed + (data.qvel - speed) * DT / 0.02
            rows.append([position, speed, duty, np.full(6, on), np.full(6, volts)])
            carried = data.qfrc_bias
            model.dof_frictionloss[:] = (1 + self.shift) * (COULOMB + LOAD_FACTOR * abs(carried))
            data.qfrc_applied[:] = flux * current
            mujoco.mj_step(model, data)
        every = round(1 / DT / self.rate)
        position, speed, duty, on, volts = np.array(rows[::every]).swapaxes(0, 1)
        return JointBlock.of(
            EPOCH + DAY * self.day + t[::every],
            6,
            position=position,
            velocity=np.round(speed / 0.024) * 0.024,
            pwm=duty,
            enabled=on,
            temperature=np.full_like(duty, round(self.case)),
            bus_voltage=np.round(volts[:, 0], 1),
        )


def configured(folder, described=True, **keys):
    """Each joint has the `keys`."""
    (folder / "robot.urdf").write_text(urdf())
    config = {"robot": "desk", "joints": dict.fromkeys(JOINTS, keys)}
    config |= {"urdf": "robot.urdf"} if described else {}
    (folder / "robot.yaml").write_text(yaml.dump(config, sort_keys=False))
    return load_config(folder / "robot.yaml")


def commissioned(folder, block, **how):
    """A twin with this baseline."""
    twin = TwinCore(configured(folder, **how))
    twin.begin_baseline()
    twin.feed(Batch(block))
    twin.close_baseline()
    return twin
