"""Backlash found on a six-joint MuJoCo arm and on random joints, and what looking costs.

python benchmarks/backlash.py

The random joints range from slow arms to legs, with soft zones, hysteresis and transmission error.
Their output encoders are noisy, coarse, off centre, late or filtered, and half have no model.
Backlash is plain if it exceeds the wind-up and eight times the encoder's errors, and each flank has
at least 15% of the samples.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import mujoco_arm
import numpy as np

from twin_node.common.signals import Estimate, JointBlock
from twin_node.core.backlash import GearObserver
from twin_node.core.dynamics.motion import Differentiator
from twin_node.model.config import parse_config

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))
import gear_population
from gear_rig import observe_arm

SECONDS, COUNT = 120, 2 * np.pi / 2**14
JOINTS, SEEDS = 300, (300, 301, 302)
CONFIG = parse_config(
    {"robot": "arm", "urdf": str(mujoco_arm.URDF), "joints": dict.fromkeys(mujoco_arm.JOINTS)}
)


def record(arcminutes):
    """A run whose output encoders have 14 bits and sit a milliradian off centre."""
    wear = mujoco_arm.Wear(backlash=arcminutes * mujoco_arm.ARCMINUTE)
    run = mujoco_arm.Arm(mujoco_arm.sweep(0, pace=1.5), wear).run(SECONDS)
    output = np.round((run.link + 1e-3 * np.sin(run.link + 1)) / COUNT) * COUNT
    signals = {name: getattr(run, name) for name in ("position", "velocity", "effort")}
    return JointBlock.of(run.t, 6, output_position=output, **signals)


def timed(block):
    """The observer after this run, and the CPU milliseconds of each call of `update`."""
    update, spent = GearObserver.update, []

    def measured(*arguments):
        start = time.process_time()
        update(*arguments)
        spent.append(1e3 * (time.process_time() - start))

    GearObserver.update = measured
    try:
        return observe_arm(CONFIG, [block]), np.mean(spent)
    finally:
        GearObserver.update = update


def row(name, answers):
    cells = (
        f"{one.value / mujoco_arm.ARCMINUTE:.1f} ± {one.sd / mujoco_arm.ARCMINUTE:.1f}"
        if isinstance(one, Estimate)
        else "unknown"
        for one in answers
    )
    return f"{name:22}" + "".join(f"{cell:>12}" for cell in cells)


def outcome(truth, answer):
    if not isinstance(answer, Estimate):
        return "unknown"
    if not truth:
        return "invented" if answer.value else "read as none"
    return "within 3 sd" if abs(answer.value - truth) <= 3 * answer.sd else "beyond 3 sd"


def population(seed):
    """Backlash is plain where it exceeds the wind-up, and eight times the encoder's errors."""
    gears, counts = gear_population.drawn(JOINTS, seed), Counter()
    for i, (gear, run) in enumerate(zip(gears, gear_population.simulate(gears, 31), strict=True)):
        errors = gear.noise, 2 * np.pi / 2**gear.bits / np.sqrt(12), gear.transmission_error
        wind_up = (np.ptp(run[0] - run[3]) - gear.backlash) / 2
        plain = gear.backlash > max(wind_up, 8 * np.linalg.norm(errors))
        plain = plain and gear_population.rarer_flank(gear, run) >= 0.15
        kind = "plain backlash" if plain else "other backlash" if gear.backlash else "no backlash"
        answer = gear_population.observe(gear, run, i).backlash(0)
        counts[kind, outcome(gear.backlash, answer)] += 1
    return counts


def main():
    for (kind, answer), count in sorted(sum(map(population, SEEDS), Counter()).items()):
        print(f"{kind:16}{answer:14}{count:4}")
    print(f"{'Backlash, arcminutes':22}" + "".join(f"{name:>12}" for name in mujoco_arm.JOINTS))
    for arcminutes in (1, 5, 20):
        block = record(arcminutes)
        print(f"Truth {arcminutes}")
        spans = np.ptp(block.position - block.output_position, axis=0) / mujoco_arm.ARCMINUTE
        print(f"{'  range of the twist':22}" + "".join(f"{span:12.1f}" for span in spans))
        gear, cost = timed(block)
        print(row("  output encoder", map(gear.backlash, range(6))), f"  {cost:.2f} ms an update")

    derive, start = Differentiator(CONFIG).derive, time.process_time()
    for first in range(0, len(block), 250):
        derive(block[first : first + 250])
    cost = 1e3 * (time.process_time() - start) / (2 * SECONDS)
    print(f"Differentiating the same half-second blocks: {cost:.2f} ms each")


if __name__ == "__main__":
    main()
