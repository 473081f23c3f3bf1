"""Voltage-driven servos: rollouts on a measured XL330, and wear on a simulated arm of six.

    python benchmarks/servo.py DATA

DATA is the folder of measured data, with Rhoban's recordings in `xl330`.

The twin is given the XL330's weight, no data sheet, and the logs of three P gains as its baseline.
Its model is rolled out under the servo's control law at the fourth gain, for 6 s with no reset, and
scored by the mean absolute error in position. The width of a servo's bins was settled on these
logs, and its priors are centred near BAM's fits. The simulated servos have a baseline of 60 s, and
are read after 60 s of another day.
"""

import sys
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from twin_node.common.signals import Batch, Unknown
from twin_node.core.dynamics import identify, ladder
from twin_node.core.dynamics.priors import joint_prior
from twin_node.core.twin import TwinCore
from twin_node.state.schema import TwinState

sys.path.append(str(Path(__file__).parents[1] / "test"))
import servo_arm
import xl330

GAINS = 400, 100, 200, 800
SIMPLEST, DIRECTIONAL = 63, 46
"""mrad at gain 400, of BAM's simplest model and of one with directional load friction."""

WEAR = np.array([0.4, 0, 0.4, 0, 0, 0])
LATER = {
    "another program": {"program": 1},
    "battery from 7.4 to 6.2 V": {"battery": (7.4, 6.2)},
    "25 K warmer": {"case": 55.0},
    "winding 5 times as hot": {"heating": 60.0},
    "0.1 kg in hand": {"payload": 0.1},
    "+0.40 on pan and elbow": {"shift": WEAR},
    "and 20 K warmer": {"shift": WEAR, "case": 50.0},
}
SETUPS = {  # The joints' keys, the baseline's day alone, and every day.
    "URDF, 50 Hz": ({}, {}, {}),
    "URDF, 30 Hz": ({}, {}, {"rate": 30}),
    "URDF, twice the speed": ({}, {}, {"pace": 2.0}),
    "URDF, data sheet, torque off": ({"servo": servo_arm.SHEET}, {"drops": True}, {}),
    "Nothing, 100 Hz": ({"described": False}, {}, {"rate": 100}),
}


def coulomb_viscous(*arguments):
    """The prior with every higher rung of the ladder held at zero."""
    prior = joint_prior(*arguments)
    for part in (prior.mean, prior.low, prior.high):
        part[ladder.above(0)] = 0
    return prior


def rollouts(data, folder):
    logs = xl330.logs(data / "xl330")

    def row(name):
        errors, joints = zip(*(xl330.held_out_error(folder, logs, g) for g in GAINS), strict=True)
        laws = ", ".join(dict.fromkeys(joint.model.rung for joint in joints))
        print(f"{name:24}" + "".join(f"{1e3 * error:7.1f}" for error in errors) + f"  {laws}")
        return 1e3 * errors[0], joints[0].model

    print(f"{'mrad at held-out gain':24}" + "".join(f"{gain:7}" for gain in GAINS))
    with patch.object(identify, "joint_prior", coulomb_viscous):
        row("Coulomb-viscous")
    error, model = row("The ladder")
    print(f"BAM at 400: {SIMPLEST} for its simplest model, {DIRECTIONAL} with directional friction")
    print(model.servo, f"load factor {model.baseline_law.load_factor:.2f}", sep="\n")
    return error


def cell(shift):
    return (
        f"{'unknown':>13}" if isinstance(shift, Unknown) else f"{shift.value:+8.2f}±{shift.sd:.2f}"
    )


def wear(folder):
    print(f"\n{'Friction shift ± sd':30}" + "".join(f"{name:>13}" for name in servo_arm.JOINTS))
    for name, (keys, first, always) in SETUPS.items():
        twin = servo_arm.commissioned(
            folder, servo_arm.Day(0, 60, **first, **always).block(), **keys
        )
        print(name)
        for what, day in LATER.items():
            later = TwinCore(twin.config, TwinState(**deepcopy(twin.state())))
            later.feed(Batch(servo_arm.Day(1, 60, **day, **always).block()))
            later.flush()
            now = later.condition()
            shifts = (own.estimates.friction for own in now.joints.values())
            alerts = (f"{a.kind} {a.joint or ''}" for a in now.alerts if a.level != "info")
            cells = "".join(map(cell, shifts))
            print(f"  {what:28}{cells}  {', '.join(alerts)}")


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as folder:
        error = rollouts(Path(sys.argv[1]), Path(folder))
        wear(Path(folder))
    return 0 if error < SIMPLEST else 1


if __name__ == "__main__":
    raise SystemExit(main())
