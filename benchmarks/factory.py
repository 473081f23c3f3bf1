"""A six-joint arm that works whole shifts in an unheated hall, minute by minute.

It shares no code with the twin, and its laws are of other forms. The arm follows its program
exactly, so it has no controller, backlash or ringing. All numbers are plausible for a cobot; none
is measured.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from factory_programs import Cycle, Links, any_program
from mujoco_arm import COULOMB, VISCOUS

HOUR, DAY, YEAR = 3600, 86_400, 365 * 86_400
NEW_YEAR = 1_735_689_600  # 2025
FIRST_MONDAY = NEW_YEAR + 5 * DAY
RATE, GEAR_RATIO = 50, 100
SHIFT_START = 6 * HOUR
BREAKS = (range(120, 130), range(240, 270), range(380, 390))  # Minutes into each eight hours.

DAILY_SCATTER = 0.02
"""The sd of each joint's friction from one day to the next, at the same temperature."""

MAGNET_FADING = 0.001
"""Torque constant lost for each kelvin over 20 °C. The driver's effort does not allow for it."""


@dataclass(frozen=True)
class Shift:
    """One working day. Wear is the share by which all of a joint's friction has grown."""

    start: float
    minutes: int
    program: int
    wear: tuple[float, float]  # Of the joint that wears, at the start and at the end.


@dataclass(frozen=True)
class Minute:
    """Samples as the robot reports them, and the truth that it does not know."""

    t: np.ndarray
    position: np.ndarray
    velocity: np.ndarray
    effort: np.ndarray
    in_cycle: np.ndarray  # False while the robot waits.
    air: float  # °C
    temperature: np.ndarray  # °C in each gear.
    wear: np.ndarray  # Of each joint.
    scatter: np.ndarray  # The share by which its friction is off today, which is not wear.


def healthy_roster(hours: float, shifts: int, rng: np.random.Generator) -> list[Shift]:
    """Pairs of working days, spread evenly over a year. The first pair is a Friday and a Monday."""
    friday, apart = 5 * rng.integers(52) + 4, max(260 // ((shifts + 1) // 2) + 1, 2)
    days = [friday + n // 2 * apart + n % 2 for n in range(shifts)]
    return _roster(hours, days, np.zeros(shifts + 1), rng)


def wearing_roster(hours: float, shifts: int, wear: float, rng: np.random.Generator) -> list[Shift]:
    """A healthy Thursday and Friday, then working days in which wear grows evenly to `wear`."""
    days = 5 * rng.integers(52) + 3 + np.arange(2 + shifts)
    return _roster(hours, days, np.r_[0, 0, np.linspace(0, wear, shifts + 1)], rng)


def _roster(
    hours: float, days: Sequence[int], wear: np.ndarray, rng: np.random.Generator
) -> list[Shift]:
    """`days` count working days. Two programs take turns, for one to three shifts each."""
    programs = np.repeat(np.arange(len(days)) % 2, rng.integers(1, 4, len(days)))
    starts = [FIRST_MONDAY + (day // 5 * 7 + day % 5) * DAY + SHIFT_START for day in days]
    return [
        Shift(start, round(60 * hours), programs[n], (wear[n], wear[n + 1]))
        for n, start in enumerate(starts)
    ]


def on_break(minute: int) -> bool:
    return any(minute % 480 in minutes for minutes in BREAKS)


def working_hours(hours: float) -> float:
    """What the breaks leave of a shift."""
    return sum(not on_break(minute) for minute in range(round(60 * hours))) / 60


def hall(t: float) -> float:
    """°C, from 8 before dawn in January to 30 on an afternoon in July."""
    season = np.cos(2 * np.pi * (t - NEW_YEAR - 20 * DAY) / YEAR)
    return 19 - 8 * season + 3 * np.cos(2 * np.pi * (t - 15 * HOUR) / DAY)


def viscosity(celsius: np.ndarray) -> np.ndarray:
    """mm²/s by Walther's equation, for a base oil of 100 at 40 °C and 12 at 100 °C."""
    at_40, at_100 = np.log(np.log([100.7, 12.7]))
    along = np.log((celsius + 273.15) / 313.15) / np.log(373.15 / 313.15)
    return np.exp(np.exp(at_40 + along * (at_100 - at_40))) - 0.7


class Gears:
    """Friction with a breakaway that grows with load, and a power law in speed and viscosity:

        (τc + μ·|τload|)·(1 + b·e^−|v/vs|^1.4) + β·(ν(T)/ν(40 °C))^m·|v|^n

    At rest a joint keeps half of the friction with which it stopped.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._coulomb = COULOMB * rng.uniform(0.8, 1.2, 6)
        self._viscous = VISCOUS * rng.uniform(0.8, 1.2, 6)
        self._load_share = rng.uniform(0.04, 0.12, 6)
        self._breakaway, self._breakaway_speed = rng.uniform(
            [[0.1], [0.02]], [[0.4], [0.06]], (2, 6)
        )
        self._of_viscosity, self._of_speed = rng.uniform([[0.3], [0.6]], [[0.45], [0.9]], (2, 6))
        self._ripple, self._ripple_phase = rng.uniform([[0.02], [0]], [[0.06], [7]], (2, 6))

    def friction(self, motion: Cycle, celsius: np.ndarray) -> np.ndarray:
        speed, sliding = abs(motion.velocity), np.tanh(motion.velocity / 0.002)
        hump = 1 + self._breakaway * np.exp(-((speed / self._breakaway_speed) ** 1.4))
        drag = self._viscous * (viscosity(celsius) / 100) ** self._of_viscosity
        size = self._dry(motion) * hump + drag * speed**self._of_speed
        return size * (sliding + (1 - abs(sliding)) * motion.heading / 2)

    def ripple(self, motion: Cycle) -> np.ndarray:
        """Twice in each turn of the motor, as in a strain-wave gear."""
        angle = 2 * GEAR_RATIO * motion.position + self._ripple_phase
        return self._ripple * self._dry(motion) * np.sin(angle)

    def _dry(self, motion: Cycle) -> np.ndarray:
        return self._coulomb + self._load_share * abs(motion.load)


class Heat:
    """Each gear's rise over the air: two first-order lags of its friction's power, added."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._seconds = 60 * rng.uniform([[8], [30]], [[16], [60]], (2, 6))
        busy = 0.5 * (COULOMB + 0.5 * VISCOUS)  # W at 0.5 rad/s, which warm it by 15 to 25 K.
        fast = rng.uniform(0.3, 0.6, 6)
        self._kelvin_per_watt = np.array([fast, 1 - fast]) * rng.uniform(15, 25, 6) / busy
        self._lags = np.zeros((2, 6))

    @property
    def rise(self) -> np.ndarray:
        return self._lags.sum(axis=0)

    def advance(self, watts: np.ndarray | float, seconds: float) -> None:
        final = self._kelvin_per_watt * watts
        self._lags = final + (self._lags - final) * np.exp(-seconds / self._seconds)


class Robot:
    """One arm, drawn from the population. Joint number `worn` is the one that will wear."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._links, self._gears, self._heat = Links(rng), Gears(rng), Heat(rng)
        self.worn = int(rng.integers(6))
        self._rng, self._stopped, self._cycles = rng, -np.inf, dict[int, Cycle]()

    def work(self, shift: Shift, rate: int = RATE) -> Iterator[Minute]:
        """It is off between shifts, and on but still during breaks."""
        if shift.program not in self._cycles:
            self._cycles[shift.program] = any_program(self._links, self._rng)
        cycle = self._cycles[shift.program]
        self._heat.advance(0.0, shift.start - self._stopped)
        self._stopped = shift.start + 60 * shift.minutes
        starts = self._starts(cycle, shift.minutes)
        scatter = DAILY_SCATTER * self._rng.normal(size=6)
        for minute in range(shift.minutes):
            jitter = self._rng.uniform(0, 0.0005, 60 * rate)
            seconds = 60 * minute + np.arange(60 * rate) / rate + jitter
            into = seconds - starts[np.searchsorted(starts, seconds, side="right") - 1]
            wear = np.interp(minute, [0, shift.minutes], shift.wear) * (np.arange(6) == self.worn)
            air, motion = hall(shift.start + 60 * minute), cycle.at(into)
            signals = self._sense(motion, *self._run(motion, air, (1 + scatter) * (1 + wear)))
            busy = into < cycle.seconds
            truth = air, air + self._heat.rise, wear, scatter
            yield Minute(shift.start + seconds, *signals, busy, *truth)

    def _starts(self, cycle: Cycle, minutes: int) -> np.ndarray:
        """When the cycles begin, in seconds. One at minus infinity stands for the first wait."""
        starts, now = [-np.inf], 0.0
        while True:
            starved = self._rng.random() < 0.005
            now += 0.2 + self._rng.exponential(120 if starved else 1.0)
            resumes = (m for m in count(int(now // 60)) if not on_break(m))
            now = max(now, 60 * next(resumes))
            if now + cycle.seconds > 60 * minutes:
                return np.array(starts)
            starts.append(now)
            now += cycle.seconds

    def _run(self, motion: Cycle, air: float, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A minute's torques, and the temperatures, which go evenly to where its heat leads."""
        before = air + self._heat.rise
        power = factor * self._gears.friction(motion, before) * motion.velocity
        self._heat.advance(power.mean(axis=0), 60)
        celsius = np.linspace(before, air + self._heat.rise, len(power))
        rigid = motion.load + self._links.rotor * motion.acceleration
        friction = factor * self._gears.friction(motion, celsius)
        return rigid + friction + self._gears.ripple(motion), celsius

    def _sense(
        self, motion: Cycle, torque: np.ndarray, celsius: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        noise = self._rng.normal(size=(2, *torque.shape))
        effort = torque / (1 - MAGNET_FADING * (celsius - 20)) + 0.04 * COULOMB * noise[0]
        return np.round(motion.position, 5), motion.velocity + 0.002 * noise[1], effort
