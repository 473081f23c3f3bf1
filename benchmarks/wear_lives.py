"""Simulated daily friction readings of whole lives, for `remaining_life.py` and the tests."""

from dataclasses import dataclass

import numpy as np

from twin_node.sim.ageing import RUN_IN_RELIEF, Ageing, run_in

DAY, LIMIT, STATED_SD = 86400.0, 0.5, 0.027


def simulator(age, rng):
    return Ageing(1.0, 1.0, 1.0, pitting_age=rng.uniform(0.55, 0.85)).damage(age)


def power(age, rng):
    return age ** rng.uniform(2, 6)


def knee(age, rng):
    at = rng.uniform(0.6, 0.9)
    return 0.2 * age + 0.8 * np.maximum(age - at, 0) / (1 - at)


def crack(age, rng):
    """Paris's law, which reaches infinity just after the end of life."""
    burst = rng.uniform(1.03, 1.2)
    return (1 / (1 - np.minimum(age, 1.02) / burst) - 1) * (burst - 1)


def spalls(age, rng):
    """Twenty jumps of random size, which come ever more often."""
    when, size = rng.power(4, 20), rng.exponential(size=20)
    return (age[:, None] >= when / when.max()) @ size / size.sum()


def line(age, rng):
    return age


SHAPES = (simulator, power, knee, crack, spalls, line)
"""Damage from 0 to 1 against age. Only the first and last are curves that the forecast knows."""


@dataclass(frozen=True)
class Life:
    t: np.ndarray
    exposure: np.ndarray
    reading: np.ndarray


def drift(rng, days, sd, memory):
    """A first-order autoregression that forgets in `memory` days."""
    keep, values = np.exp(-1 / memory), [rng.normal(0, sd)]
    for kick in rng.normal(0, sd * np.sqrt(1 - keep**2), days - 1):
        values.append(keep * values[-1] + kick)
    return np.array(values)


def duty(rng, days):
    """Work per day: orders come and go, and half of all plants rest at weekends."""
    working = np.arange(days) % 7 < rng.choice([5, 7])
    return working * np.exp(drift(rng, days, 0.3, 60) + rng.normal(0, 0.2, days))


def errors(rng, days):
    """Heavy-tailed daily scatter, and what seasons and changes of program leave behind."""
    scatter = rng.uniform(0.015, 0.025) * rng.standard_t(5, days)
    season = 0.012 * np.sin(2 * np.pi * (np.arange(days) / 365 + rng.random()))
    program = rng.normal(0, 0.012, days + 1)[np.cumsum(rng.random(days) < 1 / 60)]
    return scatter + season + program


def recorded(rng, work, shift):
    """A third of the lives are only sampled, so that their exposure is a rough guide."""
    days = len(work)
    seen = work * np.exp(rng.normal(0, 0.5, days)) / 1000 if rng.random() < 1 / 3 else work
    worked = work > 0
    t, reading = DAY * np.arange(days), shift + errors(rng, days)
    return Life(t[worked], np.cumsum(seen)[worked], reading[worked])


def worn_life(rng, shape):
    """Three months to four years, ending on the day when the true shift reaches the limit."""
    nominal = int(np.exp(rng.uniform(np.log(90), np.log(1460))))
    work = duty(rng, 4 * nominal)
    age = np.cumsum(work) / nominal
    shift = (LIMIT + RUN_IN_RELIEF + 1e-9) * shape(age, rng) - RUN_IN_RELIEF * run_in(age)
    days = np.argmax(shift >= LIMIT) + 1
    return recorded(rng, work[:days], shift[:days])


def healthy_life(rng, days):
    """Run in before the record begins, and gaining at most 2% of friction a year."""
    work = duty(rng, days)
    return recorded(rng, work, rng.uniform(0, 0.02) * np.cumsum(work) / 365)
