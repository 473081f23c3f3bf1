"""Forecasts over simulated lives, beside a straight line; and phases on measured wear curves.

python benchmarks/remaining_life.py [--lives 200] [--seed 0] [--data FOLDER]

The lives have six shapes in equal numbers, with a daily reading, varying duty, weekends, seasons
and heavy-tailed noise. A forecast is accurate (alpha-lambda) if its median is within 30% of the
true RUL, and a missing one is not. The straight line runs through the last fifth of the record.
Worn depth in the measured curves is read as backlash, one reading a day.
"""

import argparse
import time
from itertools import groupby
from pathlib import Path

import numpy as np
from wear_lives import DAY, LIMIT, SHAPES, STATED_SD, healthy_life, worn_life

from twin_node.common.signals import Estimate
from twin_node.core.health.prognosis import Prognosis

LAMBDAS = (0.5, 0.7, 0.8, 0.9, 0.95)
"""Shares of a life at which it is forecast."""

ALPHA = 0.3
"""A median within this share of the true RUL counts as accurate."""

RECENT = 0.2
"""Share of the record through which the straight line is drawn."""


def forecasts_at(life, stops):
    """The forecast after each of the readings numbered in `stops`."""
    prognosis = Prognosis(LIMIT, None)
    for i in range(max(stops) + 1):
        reading = Estimate(life.reading[i], STATED_SD)
        prognosis.add(life.t[i], life.exposure[i], reading, None, None, False)
        yield from [prognosis.forecast] * stops.count(i) if i in stops else ()


def straight_line(life, stop):
    recent = (life.t <= life.t[stop]) & (life.t >= (1 - RECENT) * life.t[stop])
    slope, level = np.polyfit((life.t[recent] - life.t[stop]) / 3600, life.reading[recent], 1)
    return (LIMIT - level) / slope if slope > 0 else np.nan


def forecasts(rng, shape):
    """For each of `LAMBDAS`: the true hours left, low, median, high and the line's."""
    life = worn_life(rng, shape)
    stops = (np.searchsorted(life.t, np.multiply(LAMBDAS, life.t[-1])) - 1).tolist()
    for stop, forecast in zip(stops, forecasts_at(life, stops), strict=True):
        left = forecast.remaining
        ours = (left.low, left.median, left.high) if left else (np.nan,) * 3
        yield (life.t[-1] - life.t[stop]) / 3600, *ours, straight_line(life, stop)


def summary(label, rows):
    truth, low, median, high, line = rows.reshape(-1, 5).T
    given = np.isfinite(median)
    held = ((low <= truth) & (truth <= high))[given].mean()
    width = np.median(high[given] / np.maximum(low[given], 1e-9))
    ours, straight = (np.mean(abs(each / truth - 1) <= ALPHA) for each in (median, line))
    print(
        f"{label:10} {given.mean():6.0%} {held:6.0%} {np.mean(truth[given] < low[given]):7.0%} "
        f"{width:9.1f} {ours:9.0%} {straight:6.0%}"
    )


def worn(rng, count):
    shapes = [SHAPES[i % len(SHAPES)] for i in range(count)]
    rows = np.array([list(forecasts(rng, shape)) for shape in shapes])
    print(f"{count} lives   given   held  sooner  high/low  accurate   line")
    for column, share in enumerate(LAMBDAS):
        summary(f"at {share:.0%}", rows[:, column])
    for i, shape in enumerate(SHAPES):
        summary(shape.__name__, rows[i :: len(SHAPES)])
    summary("all", rows)


def healthy(rng, count):
    seen = []
    for _ in range(count):
        life = healthy_life(rng, 730)
        seen += forecasts_at(life, [10, 20, 40, 80, 160, 320, len(life.t) - 1])
    wrong = (sum(each.phase == phase for each in seen) for phase in ("break_in", "accelerated"))
    print(
        "{} looks at {} run-in, healthy joints: {} break-in, {} accelerated, {} forecasts".format(
            len(seen), count, *wrong, sum(each.remaining is not None for each in seen)
        )
    )


def phases(depth, seconds):
    """Each run of one phase and the reading at which it begins, with worn depth as backlash."""
    prognosis, seen = Prognosis(LIMIT, None), []
    sd = 0.02 * np.ptp(depth)  # About what an output encoder makes of a life's added backlash.
    for i, value in enumerate(depth):
        prognosis.add(i * seconds, i, None, Estimate(value, sd), None, False)
        seen.append(prognosis.forecast.phase)
    return [(phase, next(run)[0]) for phase, run in groupby(enumerate(seen), lambda s: s[1])]


def wear_curves(folder):
    """Worn depth by name. A cutter's reading is a cut, and a pin's is the mean of 20 s."""
    cutter = np.genfromtxt(folder / "milling_cutter.csv", delimiter=",", names=True)
    curves = {name: cutter[name] for name in cutter.dtype.names[1:]}
    for path in sorted(folder.glob("pin_*.csv")):
        height = np.genfromtxt(path, delimiter=",", names=True)["displacement"]
        worn_off = height[0] - height[: len(height) // 20 * 20]
        curves[path.stem] = worn_off.reshape(-1, 20).mean(axis=1)
    return curves


def cost(rng):
    """Three quantities, read every minute for six hours, on a joint with a year's record."""
    prognosis, minutes = Prognosis(LIMIT, 1e-3), 360
    for i, t in enumerate([*(DAY * np.arange(365)), *(365 * DAY + 60 * np.arange(minutes))]):
        if i == 365:
            start = time.process_time()
        friction, gap, index = rng.normal((0, 3e-4, 1), (0.02, 1e-5, 0.05))
        prognosis.add(t, i, Estimate(friction, STATED_SD), Estimate(gap, 2e-5), index, False)
        assert i < 365 or prognosis.forecast.probabilities
    print(f"{1e3 * (time.process_time() - start) / minutes:.1f} ms for each joint and minute")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lives", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, help="the folder that holds wear_curves/")
    args = parser.parse_args()
    generator = np.random.default_rng(args.seed)
    worn(generator, args.lives)
    healthy(generator, args.lives // 4)
    cost(generator)
    for name, curve in wear_curves(args.data / "wear_curves").items() if args.data else ():
        print(name, len(curve), "readings:", *(f"{p} from {i}," for p, i in phases(curve, DAY)))
