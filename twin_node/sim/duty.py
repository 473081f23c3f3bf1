"""The simulated arm's calendar: what it does each day, how warm it gets and how much it wears."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array
from twin_node.sim.programs import Program, multisine, pick_and_place
from twin_node.sim.spec import Spec

BASELINE_DAYS = 5

BASELINE_AMBIENT = (23.0, 17.0, 29.0, 26.0, 20.0)
"""°C on those days. Later ones are drawn from the same range."""

PAYLOADS = (0.0, 0.0, 0.0, 0.0, 0.0, 1.5, 2.0, 3.0, 0.0)
"""kg under each program. The baseline runs the first five; the last runs on the last day."""

WORKING_HOURS = (12.0, 20.0)
"""The range of a day's work."""

WARMTH = (0.5, 1.0)
"""How far from ambient to their final temperature the joints are when a recording starts."""


@dataclass(frozen=True)
class DailyDuty:
    """Arrays have a row for each day."""

    programs: tuple[Program, ...]
    choice: np.ndarray  # Index into `programs`.
    payload: Array  # kg
    ambient: Array  # °C
    temperature: Array  # (days, joints) °C during the recording.
    exposure: Array  # (days, joints) Nm·rad before the recording, weighted for film and heat.
    typical_load: Array  # (joints,) Nm


def plan(units: Spec, days: int, part: float, rng: np.random.Generator) -> DailyDuty:
    """Draw a calendar, and integrate heat and wear along each day's reference motion."""
    programs = tuple(
        multisine(rng, kg) if k % 3 == 0 else pick_and_place(rng, kg, part * (k >= BASELINE_DAYS))
        for k, kg in enumerate(PAYLOADS)
    )
    choice = rng.integers(len(programs), size=days)
    ambient = rng.uniform(min(BASELINE_AMBIENT), max(BASELINE_AMBIENT), days)
    choice[:BASELINE_DAYS], ambient[:BASELINE_DAYS] = range(BASELINE_DAYS), BASELINE_AMBIENT
    choice[-1], ambient[-1] = len(programs) - 1, BASELINE_AMBIENT[0]

    rise = np.array([_warming(units, program) for program in programs])[choice]
    rates = [
        units.ageing.rate(programs[k].torque, programs[k].velocity, units.viscosity(hot), hot)
        for k, hot in zip(choice, ambient[:, None] + rise, strict=True)
    ]
    seconds = 3600 * rng.uniform(*WORKING_HOURS, (days, 1))
    daily = seconds * np.mean(rates, axis=1) * units.ageing.life
    return DailyDuty(
        programs,
        choice,
        np.array(PAYLOADS)[choice],
        ambient,
        temperature=ambient[:, None] + rise * rng.uniform(*WARMTH, (days, 1)),
        exposure=np.cumsum(daily, axis=0) - daily,
        typical_load=np.mean([abs(program.torque) for program in programs], axis=(0, 1)),
    )


def _warming(units: Spec, program: Program) -> Array:
    """Kelvins above ambient at which new joints' housings settle under a program."""
    friction = units.friction.torque(program.velocity, program.torque, np.sign(program.velocity))
    torque = program.torque + units.rotor_inertia * program.acceleration + friction
    copper = units.motor.copper_loss(torque / units.motor.torque_constant).mean(axis=0)
    rise: Array = units.thermal.steady(copper, (friction * program.velocity).mean(axis=0), 0.0)[1]
    return rise
