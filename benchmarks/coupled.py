"""A coupled wrist on measured data: the Stäubli TX40 run that was published with FIGAROH.

    python benchmarks/coupled.py FOLDER      # which holds run.npz and tx40.urdf

The twin makes a baseline of six seconds, and predicts the joints' torques in the other three from
their positions alone. So does ordinary least squares, on the textbook model with the coupling.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pinocchio
from scipy import signal

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.dynamics.motion import Differentiator
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config

START = 1.7e9
JOINTS = [f"joint_{i}" for i in range(1, 7)]
HELD_OUT = (6, 9), (3, 6), (0, 3)  # Seconds.

PUBLISHED = 7.14, 8.26, 6.34, 2.48, 3.03, 1.95
"""Nm of Coulomb friction at each motor. Joint 6 has 0.28 of its own besides."""

CUTOFF, REST_SPEED = 40.0, 0.02
"""Hz of the least squares' zero-phase filter, and rad/s over which its sign is rounded. They are
about the best for the first held-out part, which favours it. A plain sign doubles its error."""

STEP = 500
"""Samples that the twin is given at a time, as in a replay."""


def baseline(run, urdf, held, coupled):
    """A twin that has seen the rest, and the whole run's motion without its efforts."""
    document = {"robot": "tx40", "urdf": urdf, "joints": dict.fromkeys(JOINTS)}
    if coupled:
        document["transmissions"] = [{"joints": JOINTS, "matrix": run["transmission"].tolist()}]
    twin = TwinCore(parse_config(document))
    t = START + np.arange(len(held)) / run["rate"]
    block = JointBlock.of(t, len(JOINTS), position=run["position"], effort=run["effort"])
    twin.begin_baseline()
    twin.feed(Batch(block[~held]))
    twin.close_baseline()
    return twin, Differentiator(twin.config).derive(replace(block, effort=np.nan * block.effort))


def expected(twin, motion, timely=True):
    """The joints' torques, and each motor's Coulomb friction."""
    steps = [twin.expected(motion[i : i + STEP], timely) for i in range(0, len(motion), STEP)]
    models = [own.model for own in twin.condition().joints.values()]
    return np.vstack(steps), [model.coulomb if model else np.nan for model in models]


def derivatives(position, rate):
    """Without lag, since they see the future."""
    smooth = signal.sosfiltfilt(
        signal.butter(4, CUTOFF, fs=float(rate), output="sos"), position, axis=0
    )
    velocity = rate * np.gradient(smooth, axis=0)
    return velocity, rate * np.gradient(velocity, axis=0)


def least_squares(run, urdf, held):
    """Links, and each motor's friction, inertia and offset."""
    model, q = pinocchio.buildModelFromUrdf(str(urdf)), run["position"]
    data, coupling = model.createData(), run["transmission"] / np.diag(run["transmission"])[:, None]
    v, a = derivatives(q, run["rate"])
    rows = zip(q, v, a, strict=True)
    links = [pinocchio.computeJointTorqueRegressor(model, data, *row).copy() for row in rows]
    v, a = v @ coupling.T, a @ coupling.T
    motors = [coupling.T * x[:, None] for x in (np.tanh(v / REST_SPEED), v, a, np.ones_like(v))]
    columns = np.dstack([*motors, links])
    fit = np.linalg.lstsq(np.vstack(columns[~held]), run["effort"][~held].ravel(), rcond=1e-8)[0]
    return columns @ fit, fit[: len(JOINTS)]


def show(label, values):
    print(f"| {label} | " + " | ".join(f"{value:.2f}" for value in values) + " |")


def main(folder):
    run, urdf = dict(np.load(folder / "run.npz")), folder / "tx40.urdf"
    seconds = np.arange(len(run["effort"])) / run["rate"]
    for first, last in HELD_OUT:
        held = (seconds >= first) & (seconds < last)
        twin, motion = baseline(run, urdf, held, coupled=True)
        v, a = derivatives(motion.position, run["rate"])
        foreseen = replace(motion, velocity=v, acceleration=a)
        fits = {
            "The twin with the matrix": expected(twin, motion),
            "The twin without": expected(*baseline(run, urdf, held, coupled=False)),
            "Least squares": least_squares(run, urdf, held),
            "The twin, without its lead filter": expected(twin, motion, timely=False),
            "The twin, on least squares' derivatives": expected(twin, foreseen, timely=False),
            "Zero": (0.0, None),
        }
        errors = {
            label: np.sqrt(np.nanmean((run["effort"] - torque)[held] ** 2, axis=0))
            for label, (torque, _) in fits.items()
        }
        print(f"\nHeld out: {first} to {last} s. RMS error in Nm, of joints 1 to 6")
        for label, error in errors.items():
            show(label, error)
        show("Twin / least squares", errors["The twin with the matrix"] / errors["Least squares"])
        print("Coulomb friction in Nm, of motors 1 to 6")
        for label in list(fits)[:3]:
            show(label, fits[label][1])
        show("Published", PUBLISHED)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
