"""Some weeks in the life of the simulated quadruped, in which one joint wears out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array, Batch, JointBlock
from twin_node.sim.duty import BASELINE_AMBIENT, BASELINE_DAYS
from twin_node.sim.life import DAY
from twin_node.sim.live import Tick
from twin_node.sim.mujoco_joints import physics_engine
from twin_node.sim.quadruped.gait import TROT, Gait
from twin_node.sim.quadruped.robot import JOINTS, actuators, joint_index
from twin_node.sim.quadruped.walkers import RATE, Outing, Walkers, record
from twin_node.sim.truth import SOUND_AGES, Truth, age_for_final_shift

PACES, SIDEWAYS, FREQUENCIES = (0.2, 0.8), (-0.1, 0.1), (1.8, 2.5)
"""The ranges of a day's trot, in m/s, m/s and Hz."""

PAYLOADS = (0.0, 0.0, 2.0, 4.0)
"""kg, of which one is drawn for each day after the baseline."""

WALKING_HOURS = (4.0, 8.0)
"""The range of a day's work."""

WARMTH = (5.0, 15.0)
"""The range of kelvins by which the joints are above the air when a recording starts."""

FINAL_SHIFT = 0.45
"""The worn joint's friction shift on the last day: just short of its end. A few seconds of swing a
day show a rise later than an arm's recordings do."""

SWING_SPEED, SWING_LOAD = 3.0, 2.0
"""rad/s and Nm at which the true friction shift is stated."""


class LiveQuadruped:
    """Made by `QuadrupedLife.live`. It reads no clock: the caller paces it, at `RATE`."""

    def __init__(self, outing: Outing, seed: int) -> None:
        self._walkers, self._start, self._cycles = Walkers([outing], seed=seed), outing.start, 0

    def step(self, correction: Array | float = 0.0) -> Tick:
        """Run one cycle with `correction` (Nm, one per joint) added to the controller's command."""
        t = np.array([self._start + self._cycles / RATE])
        self._cycles += 1
        joints = JointBlock.of(t, len(JOINTS), **self._walkers.step(correction))
        return Tick(joints, (joints.reference_position - joints.position)[0], ())


class QuadrupedLife:
    """A robot that trots every day, and is recorded for `seconds` on each, up to the time `end`.

    Its pace, stride and temperature change from day to day, and after the first `baseline_days`
    its payload too. Wear follows the distance walked; the joint `worn` is the short-lived one.

    Raises `TwinError` for an unknown joint, for too short a life, and without MuJoCo.
    """

    baseline_days = BASELINE_DAYS

    def __init__(
        self,
        end: float,
        *,
        days: int = 56,
        seconds: float = 8.0,
        worn: str = "rh_knee",
        seed: int = 0,
    ) -> None:
        if days <= 2 * BASELINE_DAYS or not 0 < seconds < DAY:
            raise TwinError(
                f"a life needs over {2 * BASELINE_DAYS} days, each recorded for less than a day; "
                f"got {days} days of {seconds} s"
            )
        physics_engine()
        self.worn, self._seconds, self._seed = worn, seconds, seed
        rng, units = np.random.default_rng(seed), actuators()
        draws = (rng.uniform(*span, days).tolist() for span in (PACES, SIDEWAYS, FREQUENCIES))
        gaits = [Gait(*day) for day in zip(*draws, strict=True)]
        ambient = rng.uniform(min(BASELINE_AMBIENT), max(BASELINE_AMBIENT), days)
        payload = rng.choice(PAYLOADS, days)
        ambient[:BASELINE_DAYS], payload[:BASELINE_DAYS], gaits[-1] = BASELINE_AMBIENT, 0.0, TROT

        def shift(age: Array) -> Array:
            friction: Array = units.aged(age).friction.torque(np.array(SWING_SPEED), SWING_LOAD, 1)
            relative: Array = friction / friction[:BASELINE_DAYS].mean(axis=0) - 1
            return relative

        daily = rng.uniform(*WALKING_HOURS, days) * [gait.pace for gait in gaits]
        walked = (np.cumsum(daily) - daily)[:, None]
        used, final_age = walked / walked[-1], rng.uniform(*SOUND_AGES, len(JOINTS))
        column = joint_index(worn)
        final_age[column] = age_for_final_shift(
            units, FINAL_SHIFT, lambda age: shift(used * age)[-1, column]
        )
        age = used * final_age
        t = end - seconds - DAY * np.arange(days - 1, -1, -1, dtype=float)
        self.truth = Truth.of(units, t, payload, age, shift(age))
        self._outings = [
            Outing(
                gait,
                start=t[day],
                payload=payload[day],
                ambient=ambient[day],
                warmth=rng.uniform(*WARMTH),
                age=dict(zip(JOINTS, age[day], strict=True)),
            )
            for day, gait in enumerate(gaits)
        ]

    def recordings(self) -> Iterator[Batch]:
        """One batch for each day, oldest first. All days are simulated before the first comes."""
        return map(Batch, record(*self._outings, seconds=self._seconds, seed=self._seed))

    def live(self, start: float, day: int = -1) -> LiveQuadruped:
        """The robot as worn on `day` (0 is new), on the last day's outing from `start` on."""
        outing = replace(self._outings[-1], start=start, age=self._outings[day].age)
        return LiveQuadruped(outing, self._seed)
