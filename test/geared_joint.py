"""A pendulum behind a gear with backlash, under a position loop that sees only its motor."""

import math
from dataclasses import dataclass

import numpy as np

DT, SUBSTEPS = 0.005, 10
MASS, ARM, ROTOR = 5.0, 0.35, 0.8
BODY = MASS * ARM**2 + 0.05
URDF = f"""<robot name="geared"><link name="base"/><link name="arm"><inertial>
<origin xyz="0 0 {-ARM}"/><mass value="{MASS}"/>
<inertia ixx="0.05" iyy="0.05" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="swing" type="revolute"><parent link="base"/><child link="arm"/><axis xyz="0 1 0"/>
<limit lower="-2" upper="2" effort="90" velocity="4"/></joint></robot>"""
SIGNALS = (
    "position",
    "velocity",
    "effort",
    "output_position",
    "reference_position",
    "reference_velocity",
)


@dataclass(frozen=True)
class GearedJoint:
    friction: float = 1.0
    backlash: float = 0.001
    stiffness: float = 8000.0
    kp: float = 1500.0
    washout: float = 0.0  # ki/kp
    feedforward: float = 0.0  # Of the link's weight.
    seal: float = 0.0  # Nm of friction beyond the gear.

    def run(self, seconds, rates=(0.8, 2.3), correct=None, centre=0.0):
        """Times, and `SIGNALS` and the offset as columns. `correct` takes the time and a state."""
        rng, h, rows = np.random.default_rng(0), DT / SUBSTEPS, []
        q = link = centre
        v = w = wound = torque = 0.0
        for t in np.arange(0, seconds, DT).tolist():
            rise, climb = 1 - math.exp(-t * t), 2 * t * math.exp(-t * t)
            wave = 0.8 * math.sin(rates[0] * t) + 0.25 * math.sin(rates[1] * t)
            slope = 0.8 * rates[0] * math.cos(rates[0] * t) + 0.25 * rates[1] * math.cos(
                rates[1] * t
            )
            goal, speed = centre + rise * wave, rise * slope + climb * wave
            noise = (rng.normal(size=3) * [0.002, 0.1, 3e-5]).tolist()
            offset = correct(t, q, v, goal, speed) if correct else 0.0
            rows.append(
                (t, q, v + noise[0], torque + noise[1], link + noise[2], goal, speed, offset)
            )
            for _ in range(SUBSTEPS):
                wound += self.washout * (goal + offset - q) * h
                torque = self.kp * (goal + offset - q + wound) + 60 * (speed - v)
                torque += self.feedforward * MASS * ARM * 9.81 * math.sin(goal)
                twist = q - link - min(max(q - link, -self.backlash / 2), self.backlash / 2)
                carried = self.stiffness * twist + 25 * (v - w) * (twist != 0)
                drag = self.friction * (4 * math.tanh(v / 0.005) + 5 * v)
                held = MASS * ARM * 9.81 * math.sin(link) + self.seal * math.tanh(w / 0.005)
                v, w = v + (torque - carried - drag) / ROTOR * h, w + (carried - held) / BODY * h
                q, link = q + v * h, link + w * h
        t, *columns = np.transpose(rows)
        return t, {name: x[:, None] for name, x in zip((*SIGNALS, "offset"), columns, strict=True)}
