"""How much of a worn arm's lost accuracy does the correction win back? Simulated, in MuJoCo.

The twin sees only what a driver would send. It makes its baseline on the new arm, watches the worn
one, and then corrects it on programs that it has not seen. Lost accuracy is the links' RMS distance
from the path that the new arm takes. The baseline is fixed Coulomb compensation, with each joint's
true rise in friction at 0.5 rad/s, by the sign of the same velocity.

Two joints are left healthy, since a sudden rise on all six is taken for a change of unit and gets
no correction.
"""

import numpy as np
from mujoco_arm import (
    ARCMINUTE,
    COULOMB,
    JOINTS,
    URDF,
    VISCOUS,
    Arm,
    Wear,
    pick_and_place,
    sweep,
)

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config

WORN = Wear(
    dry=np.array([1.0, 1.35, 1.45, 1.3, 1.0, 1.4]),
    viscous=np.array([1.0, 1.25, 1.35, 1.4, 1.0, 1.3]),
    breakaway=np.array([1.0, 1.2, 1.2, 1.2, 1.0, 1.2]),
    backlash=2 * ARCMINUTE,
)
SECONDS, SETTLED, DAY = 8.0, 750, 86_400.0


def watch(twin, day, run):
    names = "position", "velocity", "effort", "reference_position", "reference_velocity", "command"
    signals = {name: getattr(run, name) for name in names}
    twin.feed(Batch(JointBlock.of(day * DAY + run.t, 6, **signals)))
    twin.flush()


def learned_model():
    joints = {
        j: {"gear_ratio": 100, "max_correction": 2 * c}
        for j, c in zip(JOINTS, COULOMB, strict=True)
    }
    twin = TwinCore(parse_config({"robot": "arm", "urdf": URDF, "joints": joints}))
    twin.begin_baseline()
    watch(twin, 1, Arm(sweep(1)).run(30))
    watch(twin, 2, Arm(pick_and_place(2)).run(30))
    twin.close_baseline()
    watch(twin, 9, Arm(sweep(3), WORN).run(30))
    watch(twin, 9.001, Arm(pick_and_place(4), WORN).run(30))
    return twin.correction()


def by_twin(model, guided):
    corrector = Corrector(6)

    def correct(state):
        if round(state.t, 6) % 1 == 0:
            corrector.load(model, state.t)
        guide = (state.reference_position, state.reference_velocity) if guided else ()
        return corrector.step(state.t, state.t, state.position, state.velocity, *guide).torque

    return correct


def by_coulomb(guided):
    rise = (WORN.dry - 1) * COULOMB + (WORN.viscous - 1) * VISCOUS * 0.5**0.85
    return lambda s: rise * np.tanh((s.reference_velocity if guided else s.velocity) / 0.01)


def then_still(program):
    return lambda t: program(t) if t < SECONDS else (program(SECONDS)[0], np.zeros(6), np.zeros(6))


def distance(path, new):
    moving = slice(SETTLED, round(SECONDS / 0.002))
    return 1e3 * np.sqrt(np.mean((path[moving] - new[moving]) ** 2))


def main():
    model = learned_model()
    print("program         delay  uncorrected  won back by the twin  by fixed Coulomb   at rest")
    print("                   ms         mrad  reference   measured  reference measured  mrad")
    for name, program in (("sweep", sweep(11)), ("pick and place", pick_and_place(12))):
        for delay in (0.0, 0.01):
            new, worn = (Arm(program, wear, delay).run(SECONDS) for wear in (Wear(), WORN))
            ways = by_twin(model, True), by_twin(model, False), by_coulomb(True), by_coulomb(False)
            runs = [Arm(then_still(program), WORN, delay).run(SECONDS + 2.5, way) for way in ways]
            lost = distance(worn.link, new.link)
            won = "".join(f"{1 - distance(run.link, new.link) / lost:10.0%}" for run in runs)
            wobble = max(1e3 * np.ptp(run.position[-500:], axis=0).max() for run in runs[:2])
            print(f"{name:15} {1e3 * delay:5.0f} {lost:12.2f}{won}{wobble:9.3f}", flush=True)


if __name__ == "__main__":
    main()
