"""How much of a position-controlled arm's tool error do the offsets cut? Simulated, in MuJoCo.

The twin sees only what a driver would send. It makes its baseline on the new, empty arm, watches
the worn one with a payload, and then corrects it on programs that it has not seen. `ideal` is
judged against the commanded path, and `restore` against the new arm's path with that payload. The
baseline is what controllers offer: half the true backlash, by the sign of the reference velocity.
"""

import sys
from copy import deepcopy
from functools import partial

import numpy as np
from mujoco_arm import ARCMINUTE, JOINTS, URDF, pick_and_place, sweep
from position_arm import CYCLE, KNEES, STIFFNESS, TILT, ZONES, Condition, Loop, rigid_tool, run

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.backlash.by_hand import ByHand
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.state.schema import TwinState

DAY, SECONDS, HOLD, SETTLED = 86_400.0, 14.0, 6.0, 1000
MOVED = round((SECONDS + 3) / CYCLE)
SIGNALS = "position", "velocity", "effort", "reference_position", "reference_velocity"
SHEET_ERROR, GAUGE_ERROR = 0.1, 0.05  # Standard deviations of a data sheet, and of a dial gauge.
ARMS = {  # Each one's loop, and whether it has output encoders.
    "PID": (Loop(), False),
    "PID, output encoders": (Loop(), True),
    "PD": (Loop(integral=0, feedforward=False), False),
    "PD, gravity fed forward": (Loop(integral=0), False),
}


def worn_arm(rng):
    return Condition(
        friction=1 + rng.uniform(0.2, 0.45, 6) * (rng.permutation(6) < 3),
        stiffness=rng.uniform(0.7, 1.0, 6),
        backlash=rng.uniform(4, 14, 6) * ARCMINUTE,
        payload=rng.uniform(3, 6),
    )


def commissioned(rng, worn, loop, encoders):
    """A twin's state. Data sheets and readings by hand have their errors."""
    joints = {}
    for name, first, knees in zip(JOINTS, STIFFNESS, KNEES, strict=True):
        sheet, tilt = np.exp(rng.normal(0, SHEET_ERROR, 2))
        ratings = {"stiffness": list(sheet * first * ZONES), "stiffness_knees": list(knees)}
        ratings |= {"tilt_stiffness": tilt * TILT[name]} if name in TILT else {}
        joints[name] = {"gear_ratio": 100, "max_offset": 0.03, "ratings": ratings}
    document = {"robot": "arm", "urdf": URDF, "tool_links": ["tool"], "joints": joints}
    twin = TwinCore(parse_config(document))

    def watch(day, condition):
        for k, program in enumerate((sweep, pick_and_place)):
            seed = int(rng.integers(1000))
            log = run(program(seed), condition, 40, loop=loop, seed=seed)
            signals = {n: getattr(log, n) for n in (*SIGNALS, *["output_position"] * encoders)}
            twin.feed(Batch(JointBlock.of(day * DAY + 100 * k + log.t, 6, **signals)))
            twin.flush()
        for name, backlash in zip(JOINTS, np.broadcast_to(condition.backlash, 6), strict=True):
            reading = backlash * np.exp(rng.normal(0, GAUGE_ERROR))
            twin.measured(name, "backlash", ByHand(reading, GAUGE_ERROR * reading, twin.now))

    twin.begin_baseline()
    watch(1, Condition())
    twin.close_baseline()
    watch(9, worn)
    return document, twin.state()


def model_of(document, state, mode):
    config = parse_config(document | {"correction": {"mode": mode}})
    return TwinCore(config, TwinState(**deepcopy(state))).correction()


def by_twin(model, velocity=True):
    corrector = Corrector(6)

    def correct(t, position, speed, setpoint, asked):
        if round(t / CYCLE) % 250 == 0:
            corrector.load(model, t)
        return corrector.step(t, t, position, speed, setpoint, asked if velocity else None).offset

    return correct


def by_direction(backlash):
    offset = np.zeros(6)

    def correct(_t, _position, _speed, _setpoint, asked):
        wanted = np.where(abs(asked) > 1e-3, np.sign(asked) * backlash / 2, offset)
        offset[:] += np.clip(wanted - offset, -0.2 * CYCLE, 0.2 * CYCLE)
        return offset.copy()

    return correct


def then_still(program):
    """Brought to rest over its last second."""

    def slowed(t):
        left = np.clip(SECONDS - t, 0, 1)
        position, velocity, acceleration = program(min(t, SECONDS - 1) + (1 - left**2) / 2)
        return position, velocity * left, acceleration

    return slowed


def error(log, goal):
    """mm, RMS."""
    return 1e3 * np.sqrt(np.mean(np.sum((log.tool - goal)[SETTLED:MOVED] ** 2, axis=1)))


def trial(seed, loop, encoders):
    """Yields a label, the uncorrected error, the share of it that each way cuts, and the wobble."""
    rng = np.random.default_rng(seed)
    worn = worn_arm(rng)
    twin, new = commissioned(rng, worn, loop, encoders), Condition(payload=worn.payload)
    for program in (sweep, pick_and_place):
        task = partial(run, then_still(program(1000 + seed)), seconds=SECONDS + HOLD, loop=loop)
        plain = task(worn)
        goals = {"ideal": rigid_tool(plain.reference_position), "restore": task(new).tool}
        for mode, goal in goals.items():
            model, gap = model_of(*twin, mode), worn.backlash - (mode == "restore") * new.backlash
            ways = by_twin(model), by_twin(model, velocity=False), by_direction(gap)
            logs, lost = [task(worn, correct=way) for way in ways], error(plain, goal)
            rest = [1e6 * np.ptp(log.tool[-500:], axis=0).max() for log in (plain, *logs[:2])]
            yield (
                mode,
                [
                    lost,
                    *(100 - 100 * error(log, goal) / lost for log in logs),
                    rest[0],
                    max(rest[1:]),
                ],
            )


def main(seeds):
    columns = (
        "uncorrected mm",
        "% cut: twin",
        "positions only",
        "by direction",
        "at rest µm",
        "with the twin",
    )
    print(f"{'Least to most':34}", *(f"{column:>14}" for column in columns))
    for name, (loop, encoders) in ARMS.items():
        found = [each for seed in seeds for each in trial(seed, loop, encoders)]
        for mode in ("ideal", "restore"):
            table = np.array([row for own, row in found if own == mode])
            spans = (f"{a:.1f} to {b:.1f}" for a, b in zip(table.min(0), table.max(0), strict=True))
            print(f"{name:26} {mode:7}", *(f"{span:>14}" for span in spans), flush=True)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or range(100, 104))
