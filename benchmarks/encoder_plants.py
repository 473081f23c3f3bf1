"""Recordings of new and worn MuJoCo arms with elastic gears, for the temporal encoder's benchmark.

Neither plant shares code with the simulator that trained it. Both are recorded at 500 Hz.
"""

from dataclasses import dataclass

import mujoco_arm as plant
import numpy as np
import position_arm

from twin_node.common.signals import JointBlock

EPOCH, DAY, SECONDS = 1.75e9, 86_400.0, 40.0
NEW = plant.Wear(stiffness=1.0)
REVERSALS = 4
"""Changes of flank in a recording, from which a joint counts as one whose load reverses."""


@dataclass(frozen=True)
class Case:
    wear: plant.Wear
    block: JointBlock  # With the setpoints, the command and an output encoder.
    reverses: np.ndarray


def torque_controlled(program, wear, day, seconds):
    run = plant.Arm(program, wear, delay=0.002, seed=day).run(seconds)
    return _case(vars(run) | {"output_position": np.round(run.link, 4)}, wear, day)


def position_controlled(program, wear, day, seconds):
    """Its gears stiffen in zones, its bearings tilt, and all of its friction wears alike."""
    worn = position_arm.Condition(wear.dry, wear.stiffness, wear.backlash)
    log = position_arm.run(program, worn, seconds, seed=day)
    wear = plant.Wear(wear.dry, 1.0, wear.dry, wear.backlash, wear.stiffness)
    return _case({name: x for name, x in vars(log).items() if name != "tool"}, wear, day)


def _case(signals, wear, day):
    twist = signals["position"] - signals["output_position"]
    flanks = np.sign(twist) * (abs(twist) > 0.45 * wear.backlash)
    changes = [np.count_nonzero(np.diff(own[own != 0])) for own in flanks[250:].T]
    known = {name: x for name, x in signals.items() if name in JointBlock.__annotations__}
    block = JointBlock.of(EPOCH + day * DAY + signals["t"], 6, **known)
    return Case(wear, block, np.array(changes) >= REVERSALS)


def worn(rng):
    """Each property wears apart from the others. A fifth of the joints are as new."""
    aged = rng.random(6) < 0.8

    def factor(low, high):
        return np.where(aged, rng.uniform(low, high, 6), 1)

    friction = factor(0.95, 1.5), factor(1, 3), factor(0.85, 1.5)
    return plant.Wear(*friction, factor(1, 20) * plant.ARCMINUTE, factor(0.5, 1))


def recordings(record, seed, arms):
    """The new arm on two programs, and worn arms on others."""
    rng = np.random.default_rng(seed)
    programs = plant.sweep(100 * seed, pace=1.3), plant.pick_and_place(100 * seed)
    baseline = [record(program, NEW, day, 30).block for day, program in enumerate(programs)]
    cases = []
    for k in range(1, arms + 1):
        sweep = plant.sweep(100 * seed + k, pace=rng.uniform(0.9, 1.7))
        stops = plant.pick_and_place(100 * seed + k, move=rng.uniform(1.3, 2.2))
        cases.append(record(sweep if k % 2 else stops, worn(rng), 30, SECONDS))
    return JointBlock.join(baseline), cases
