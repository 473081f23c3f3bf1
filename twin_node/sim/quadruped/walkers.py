"""Simulated quadrupeds under their gait controller, any number side by side."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array, JointBlock
from twin_node.sim.actuator import Actuator
from twin_node.sim.quadruped.gait import TROT, WIND_UP, Gait, setpoints
from twin_node.sim.quadruped.robot import JOINTS, LEGS, MASS, SIZES, actuators, per_joint
from twin_node.sim.quadruped.world import World
from twin_node.sim.spec import FRICTION_TERMS, Spec

RATE = 250.0
"""Samples a second, unless the caller chooses."""

LONGEST_STEP = 0.002
"""Seconds of one step of the physics and of the drives' PD loop."""

STIFFNESS, DAMPING = 130.0 * SIZES, 1.4 * SIZES
"""The PD gains, in Nm/rad and Nm·s/rad. On softer legs the trunk rocks at a trot's frequency."""

LINK_INERTIA = np.tile([0.04, 0.03, 0.01], len(LEGS))
"""kg·m² that each gear feels with the rest of the leg free."""

SOUND_AGE = 0.2
"""Of a joint that is run in, and far from pitting."""

IMU_NOISE = np.repeat([0.005, 0.05], 3)
"""Standard deviations in rad/s and m/s², as of a MEMS unit at a few hundred hertz."""

CONTACT_FORCE = 5.0
"""N at which a foot's switch closes."""

PLANNED = 250
"""Steps whose setpoints are worked out at once."""


@dataclass(frozen=True)
class Outing:
    """One run of the robot. The mappings are by joint, and may leave any out."""

    gait: Gait = TROT
    start: float = 0.0  # The first sample's time.
    payload: float = 0.0  # kg on the trunk.
    hung: bool = False  # On a stand, with the feet in the air.
    ambient: float = 25.0  # °C of the air.
    warmth: float = 10.0  # K by which the joints are above it at the start.
    age: Mapping[str, float] = field(default_factory=dict)  # Share of life; else `SOUND_AGE`.
    friction_scale: Mapping[str, float] = field(default_factory=dict)  # On the law at that age.
    backlash: Mapping[str, float] = field(default_factory=dict)  # rad more than at that age.

    def __post_init__(self) -> None:
        tables = self.age, self.friction_scale, self.backlash
        amounts = self.payload, *(value for table in tables for value in table.values())
        if not all(0 <= amount < math.inf for amount in amounts):
            raise TwinError(f"payload, age, friction scale and backlash must be 0 or more: {self}")


class Walkers:
    """A robot for each outing, already in its stride. `seed` is that of the noise alone.

    Each drive closes a PD loop on its motor's encoder, with a feedforward of the weight in stance.
    Nothing balances the trunk, so an extreme gait falls over. Raises `TwinError` then, for an
    unknown joint, and without MuJoCo.
    """

    def __init__(
        self,
        outings: Sequence[Outing],
        rate: float = RATE,
        seed: int = 0,
        output_encoders: bool = False,
    ) -> None:
        self._outings, self._substeps = outings, math.ceil(1 / (rate * LONGEST_STEP))
        self._dt = dt = 1 / (rate * self._substeps)
        self._output_encoders = output_encoders
        self._rng = np.random.default_rng([seed, 2])
        self._plan = self._setpoints()
        self._setpoint = next(self._plan)
        pose = self._setpoint[0]
        self._worlds = [World(dt, pose[0], outing.payload, outing.hung) for outing in outings]
        ambient, warmth = np.array([[[o.ambient] for o in outings], [[o.warmth] for o in outings]])
        self._actuator = Actuator(
            _units(outings), pose.shape, dt, ambient=ambient, time_compression=0, seed=seed
        )
        age = np.array([per_joint(outing.age, SOUND_AGE) for outing in outings])
        self._actuator.reset(position=pose, age=age, temperature=ambient + warmth)
        self._reading = self._actuator.read()
        self._position, self._velocity = pose, np.zeros_like(pose)
        for _ in range(round(1.5 * WIND_UP / dt)):
            self._advance(0.0)

    def step(self, correction: Array | float = 0.0) -> dict[str, Array]:
        """Run on to the next sample, with `correction` Nm added to the command.

        Gives the signals of a `JointBlock` by name, with a row for each robot.
        """
        for _ in range(self._substeps):
            command = self._advance(correction)
        sensors = np.array([world.sensors for world in self._worlds])
        imu, touch = sensors[:, :6], sensors[:, 6:]
        contact = np.full_like(command, np.nan)
        contact[:, 2::3] = touch > CONTACT_FORCE
        return vars(self._reading) | {
            "bus_voltage": self._reading.bus_voltage[:, 0],
            "reference_position": self._setpoint[0],
            "reference_velocity": self._setpoint[1],
            "command": command,
            "output_position": np.where(self._output_encoders, self._position, np.nan),
            "contact": contact,
            "imu": imu + IMU_NOISE * self._rng.standard_normal(imu.shape),
        }

    def _advance(self, correction: Array | float) -> Array:
        (position, velocity, weight), reading = self._setpoint, self._reading
        command: Array = (
            weight
            + STIFFNESS * (position - reading.position)
            + DAMPING * (velocity - reading.velocity)
        )
        # The last step's true load would be nearer than `weight`, but its lag makes stance ring.
        torque = self._actuator.step(
            command + correction, self._position, self._velocity, LINK_INERTIA, weight
        )
        for world, row in zip(self._worlds, torque, strict=True):
            world.step(row)
        self._position = np.array([world.position for world in self._worlds])
        self._velocity = np.array([world.velocity for world in self._worlds])
        self._reading, self._setpoint = self._actuator.read(), next(self._plan)
        return command

    def _setpoints(self) -> Iterator[Array]:
        """Position, velocity and feedforward for one step after another: (3, robots, joints)."""
        for first in count(0, PLANNED):
            t = self._dt * np.arange(first, first + PLANNED)
            plans = [setpoints(o.gait, t, 0 if o.hung else MASS + o.payload) for o in self._outings]
            yield from np.stack(plans, axis=2)
            for world, outing in zip(self._worlds, self._outings, strict=True):
                if world.fallen:
                    raise TwinError(
                        f"the simulated quadruped fell over with {outing.payload:g} kg and "
                        f"{outing.gait}; give it shorter steps or less to carry"
                    )


def record(
    *outings: Outing,
    seconds: float,
    rate: float = RATE,
    output_encoders: bool = False,
    seed: int = 0,
) -> list[JointBlock]:
    """A recording of each outing. Several in one call take little longer than one.

    Raises `TwinError` as `Walkers` does, and if there would be no sample.
    """
    if not (outings and rate > 0 and 1 <= seconds * rate < math.inf):
        raise TwinError(f"{len(outings)} outings of {seconds} s at {rate} Hz make no recording")
    walkers = Walkers(outings, rate, seed, output_encoders)
    samples = [walkers.step() for _ in range(round(seconds * rate))]
    names = list(samples[0])
    logs = {name: np.stack([sample.pop(name) for sample in samples], axis=1) for name in names}
    t = np.arange(len(samples)) / rate
    return [
        JointBlock.of(outing.start + t, len(JOINTS), **{name: logs[name][i] for name in names})
        for i, outing in enumerate(outings)
    ]


def _units(outings: Sequence[Outing]) -> Spec:
    units = actuators()
    scale = np.array([per_joint(outing.friction_scale, 1.0) for outing in outings])
    added = np.array([per_joint(outing.backlash, 0.0) for outing in outings])
    law, gear = vars(units.friction), units.transmission
    torques = {name: law[name] * scale for name in FRICTION_TERMS}
    return replace(
        units,
        friction=replace(units.friction, **torques),
        transmission=replace(gear, backlash=gear.backlash + added),
    )
