"""How much do a few readings of backlash by hand tell of a gear's remaining life?

Each simulated gear is measured once a quarter with an error of 5%, and the twin gets nothing else.
Its backlash starts at a third of the limit. It stays there, grows evenly, or grows evenly and then
exponentially; the last two reach the limit after three to eight years. A straight line through the
same readings, by least squares, is the baseline.
"""

import argparse

import numpy as np

from twin_node.common.signals import Estimate
from twin_node.core.health.prognosis import Prognosis

QUARTER, NEW, ERROR = 91 * 86_400.0, 1 / 3, 0.05


def backlash(kind, age):
    """As a share of the limit, at a share of the life."""
    late = np.expm1(np.maximum(age - 0.6, 0) * 8) / np.expm1(0.4 * 8)
    grown = {"none": 0 * age, "even": age, "quickening": (age + late) / 2}[kind]
    return NEW + (1 - NEW) * grown


def trial(kind, count, rng):
    """Whether it is called accelerated; the true, the forecast and the line's seconds left."""
    life = rng.uniform(max(12, count + 1), 32) * QUARTER
    t = QUARTER * np.arange(count)
    readings = backlash(kind, t / life) * rng.normal(1, ERROR, count)
    prognosis = Prognosis(0.5, 1.0)
    for time, value in zip(t, readings, strict=True):
        reading = Estimate(value, ERROR * value)
        prognosis.inspections = prognosis.inspections.plus(time, 0.0, reading)
        forecast = prognosis.forecast
    left = forecast.remaining
    hours = [left.low, left.median, left.high] if left else [np.nan] * 3
    slope, start = np.polyfit(t, readings, 1)
    line = (1 - start) / slope - t[-1] if slope > 0 else np.nan
    return forecast.phase == "accelerated", life - t[-1], *(3600 * np.array(hours)), line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gears", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    print(
        "wear        readings  accelerated  given a RUL  in its 80%  too late  median/true  line's"
    )
    for kind in ("none", "even", "quickening"):
        for count in (4, 6, 8, 12):
            rows = np.array([trial(kind, count, rng) for _ in range(args.gears)])
            given = np.isfinite(rows[:, 2])
            _, true, low, median, high, line = rows[given].T
            text = f"{kind:11} {count:8} {rows[:, 0].mean():12.0%} {given.mean():12.0%}"
            if given.any() and kind != "none":
                text += (
                    f" {np.mean((low <= true) & (true <= high)):11.0%} {np.mean(true < low):9.0%}"
                )
                text += f" {np.median(median / true):12.2f} {np.nanmedian(line / true):7.2f}"
            print(text)


if __name__ == "__main__":
    main()
