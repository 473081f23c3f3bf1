"""How often is a healthy joint called worn? Simulated, on our own arm.

Each arm is recorded for half a minute every week or so, with the day's own program, payload and
temperature; every other arm has no temperature sensors. Five of its joints stay healthy. The sixth
wears out, which shows that the alerts are not merely off. The baseline refits Coulomb and viscous
friction on each recording, around the URDF, and alerts when they are up by the same 15%.

    python benchmarks/false_alerts.py [JOINT_MONTHS [FIRST_SEED]]
"""

import math
import sys
from dataclasses import replace

import numpy as np
import pinocchio

from twin_node.common.signals import Batch
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.sim import CYCLE, JOINTS, URDF, Life, robot_document

MONTHS, RECORDINGS_A_MONTH, SECONDS = 10, 4, 30.0
APART = 30.4 * 86_400 / RECORDINGS_A_MONTH
MODEL = pinocchio.buildModelFromUrdf(str(URDF))


def refitted(rows):
    """Each joint's friction at 0.5 rad/s, by least squares on what the URDF leaves."""
    acceleration, data = np.gradient(rows.velocity, rows.t, axis=0), MODEL.createData()
    states = zip(rows.position, rows.velocity, acceleration, strict=True)
    left = rows.effort - [pinocchio.rnea(MODEL, data, *state).copy() for state in states]
    found = []
    for v, a, torque in zip(rows.velocity.T, acceleration.T, left.T, strict=True):
        design, moving = np.column_stack([np.sign(v), v, a, 1 + 0 * v]), abs(v) > 0.02
        found.append(np.linalg.lstsq(design[moving], torque[moving], rcond=None)[0][:2] @ [1, 0.5])
    return np.array(found)


def one_arm(seed):
    """Which joints each method alerted on, and which is the worn one."""
    count, worn = Life.baseline_days + MONTHS * RECORDINGS_A_MONTH, seed // 2 % len(JOINTS)
    how = {"worn": JOINTS[worn], "temperature": seed % 2 == 0, "part": seed % 3 / 2}
    life = Life(0.0, days=count, seconds=SECONDS, sensed=(), seed=seed, **how)
    twin, fits = TwinCore(parse_config(robot_document(()))), []
    twin.begin_baseline()
    for number, batch in enumerate(life.recordings(), 1):
        rows = batch.joints[:: round(0.012 / CYCLE)]
        twin.feed(Batch(replace(rows, t=number * APART + rows.t - rows.t[0])))
        twin.close_baseline() if number == life.baseline_days else twin.pause()
        fits.append(refitted(rows[::2]))
    alerted = {alert.joint for alert in twin.condition().alerts if alert.category == "wear"}
    shifts = np.array(fits[life.baseline_days :]) / np.mean(fits[: life.baseline_days], axis=0) - 1
    return np.isin(JOINTS, list(alerted)), (shifts > 0.15).any(axis=0), np.arange(6) == worn


def main(joint_months=1000, first_seed=0):
    arms, totals = math.ceil(joint_months / (5 * MONTHS)), np.zeros((2, 2), int)
    for seed in range(first_seed, first_seed + arms):
        *methods, worn = one_arm(seed)
        totals += [[(alerted & ~worn).sum(), (alerted & worn).sum()] for alerted in methods]
        print(f"arm {seed}: {totals.tolist()}", file=sys.stderr, flush=True)
    print(f"{5 * arms} healthy joints for {MONTHS} months each, and {arms} that wear out")
    for name, (false, true) in zip(("twin", "fixed threshold"), totals, strict=True):
        print(f"{name:16} {false} healthy joints alerted, {true} worn ones")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
