"""Wear on legs: the simulated quadruped with fewer and fewer sensors, and a measured Go1.

    python benchmarks/legs.py [DATA]

DATA is the folder of measured data. The baseline in each table is a twin that is not told that the
robot walks.

The quadruped trots for a minute a day, each at another pace, heading and temperature. After three
days of baseline come three with payloads: once as new, and once with 40% more friction in a hip, a
thigh and a knee. The Go1 was recorded at two speeds, with no IMU or contacts. Each speed is the
baseline once, and the other is repeated for two minutes with dry friction added to its efforts.
"""

import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.sim.quadruped import JOINTS, Gait, Outing, record, robot_document
from twin_node.state.schema import TwinState

EPOCH, DAY, SECONDS, SEEDS, RISE = 1_750_000_000.0, 86_400.0, 60, (401, 402, 403, 404), 0.4
SETUPS = {  # The signals that are left out, and the keys that change.
    "IMU and contacts": ((), {}),
    "IMU": (("contact",), {}),
    "Neither": (("contact", "imu"), {"imu": None}),
    "Taken for fixed": (("contact", "imu"), {"imu": None, "feet": (), "floating_base": False}),
}
LEGS = "FR", "FL", "RR", "RL"
GO1 = [f"{leg}_{part}_joint" for leg in LEGS for part in ("hip", "thigh", "calf")]


def fed(twin, blocks):
    for block in blocks:
        twin.feed(Batch(block))
        twin.pause()
    twin.flush()
    return twin


def commissioned(document, blocks):
    (twin := TwinCore(parse_config(document))).begin_baseline()
    fed(twin, blocks).close_baseline()
    return twin


def later(twin, blocks):
    """Each joint's shift and sd, and whether its wear is alerted."""
    now = fed(TwinCore(twin.config, TwinState(**deepcopy(twin.state()))), blocks).condition()
    alerted = {a.joint for a in now.alerts if a.category == "wear" and a.level != "info"}
    shifts = {name: vars(own.estimates.friction) for name, own in now.joints.items()}
    rows = [(own.get("value"), own.get("sd"), name in alerted) for name, own in shifts.items()]
    return np.array(rows, float).T


def life(seed):
    """Three new days, three more as new, and those again with a hip, thigh and knee worn."""
    rng = np.random.default_rng(seed)
    truth = RISE * np.eye(12)[3 * rng.permutation(4)[:3] + np.arange(3)].sum(axis=0)
    days = [
        Outing(
            Gait(*rng.uniform([0.2, -0.1, 1.8], [0.8, 0.1, 2.5])),
            start=EPOCH + day * DAY,
            payload=rng.uniform(0, 4) * (day > 2),
            ambient=rng.uniform(15, 30),
        )
        for day in range(6)
    ]
    scale = dict(zip(JOINTS, 1 + truth, strict=True))
    days += [replace(day, friction_scale=scale) for day in days[3:]]
    return truth, record(*days, seconds=SECONDS, rate=250, seed=seed)


def simulated():
    lives = [life(seed) for seed in SEEDS]
    print(f"{'':24}  known  RMS error  mean sd  beyond 3 sd  wear alerted  false alerts")
    for name, (dropped, keys) in SETUPS.items():
        rows = []
        for truth, blocks in lives:
            blocks = [replace(b, **{k: np.nan * vars(b)[k] for k in dropped}) for b in blocks]
            twin = commissioned(robot_document() | keys, blocks[:3])
            rows += [[*later(twin, blocks[3:6]), 0 * truth], [*later(twin, blocks[6:]), truth]]
        for i, kind in enumerate(("hip", "thigh", "knee")):
            shift, sd, alerted, truth = np.moveaxis(rows, 1, 0)[..., i::3].reshape(4, -1)
            known, error = np.isfinite(shift), abs(shift - truth)
            rms, spread = (
                np.sqrt(np.mean(x[known] ** 2)) if known.any() else 0 for x in (error, sd)
            )
            found, false = (f"{alerted[x].sum():.0f} of {x.sum()}" for x in (truth > 0, truth == 0))
            figures = f"{known.mean():6.0%} {rms:10.2f} {spread:8.2f} {(error > 3 * sd).sum():12}"
            print(f"{name:18}{kind:6} {figures} {found:>13} {false:>13}", flush=True)


def measured(data):
    """Each speed is the baseline once. The other is repeated for two minutes or more."""
    logs = [dict(np.load(path)) for path in sorted((data / "go1").glob("*.npz"))]

    def walks(log, days, added=0.0):
        effort = log["effort"] + added * np.tanh(log["velocity"] / 0.05)
        t = EPOCH + 0.02 * np.arange(len(effort))
        return [JointBlock.of(t + DAY * day, 12, **log | {"effort": effort}) for day in days]

    print("\nGo1                 false alerts   1.5 Nm on a knee   on a thigh   0.75 Nm on a knee")
    for name, floating in (("Walking", True), ("Taken for fixed", False)):
        urdf, joints = data / "urdf/go1.urdf", {joint: {"gear_ratio": 6.33} for joint in GO1}
        document = {"robot": "go1", "urdf": urdf, "floating_base": floating, "joints": joints}
        false, found = 0, np.zeros(3)
        for first, second in (logs, logs[::-1]):
            twin = commissioned(document, walks(first, [0]))
            days = 1 + np.arange(-(-6000 // len(second["effort"]))) / 20
            for i, (joint, size) in enumerate(((2, 0.0), (2, 1.5), (1, 1.5), (2, 0.75))):
                added = size * (np.arange(12) % 3 == joint)  # Each leg has a filter of its own.
                alerted = later(twin, walks(second, days, added))[2]
                false += alerted[added == 0].sum()
                found[i - 1] += alerted[added > 0].sum()
        print(f"{name:18} {false:12.0f}" + "".join(f"{each:12.0f} of 8" for each in found))


if __name__ == "__main__":
    simulated()
    if sys.argv[1:]:
        measured(Path(sys.argv[1]))
