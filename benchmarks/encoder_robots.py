"""The latent on legs, and on a real arm that has not worn.

    python benchmarks/encoder_robots.py [DATA]

The quadruped's actuators share their gear's law with the temporal encoder's training; its links
and contacts are MuJoCo's. DATA is the folder of measured data, with the UR10e's runs.
"""

import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from legs import DAY, EPOCH, commissioned, fed

from twin_node.common.signals import JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.latent import CROSSING_TIME, NINETY_PERCENT, SCALES, SHIFTS
from twin_node.sim.quadruped import JOINTS, Gait, Outing, record, robot_document
from twin_node.state.schema import TwinState

UR10E = "shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"
NM_PER_AMPERE = np.array([10.0, 10.6956, 8.4566, 9.0029, 9.48, 10.1232])  # The authors' estimates.
RISE = 0.3


def later(twin, block):
    """(the latent, its sd and its confidence, joints, dimensions)."""
    now = fed(TwinCore(twin.config, TwinState(**deepcopy(twin.state()))), [block]).condition()
    own = [joint.encoder for joint in now.joints.values()]
    return np.array([[vars(each)[key] for each in own] for key in ("latent", "sd", "confidence")])


def report(title, found, truth):
    """Rows of joints, of which those without a baseline are left out."""
    known = np.isfinite(truth).all(axis=1)
    (latent, sd, confidence), truth = found[:, known], truth[known]
    rows = {
        "RMS of the truth": np.sqrt(np.mean(truth**2, axis=0)),
        "RMS error": np.sqrt(np.mean((latent - truth) ** 2, axis=0)),
        "90% intervals that hold": np.mean(abs(latent - truth) < NINETY_PERCENT * sd, axis=0),
        "mean confidence": confidence.mean(axis=0),
    }
    print(f"{f'{title} ({len(truth)})':36}" + "".join(f"{name:>10}" for name in SHIFTS))
    for name, row in rows.items():
        print(f"  {name:34}" + "".join(f"{x:10.2f}" for x in row))


def legs(seed=411, days=6):
    rng = np.random.default_rng(seed)
    gaits = [Gait(*rng.uniform([0.2, -0.1, 1.8], [0.8, 0.1, 2.5])) for _ in range(days + 2)]
    outings = [Outing(gait, start=EPOCH + day * DAY) for day, gait in enumerate(gaits)]
    scale, added = (rng.uniform(*ends, (days, 12)) for ends in ((1, 1.6), (0, 0.012)))
    for day, own in enumerate(zip(scale, added, strict=True), start=2):
        factors, gaps = (dict(zip(JOINTS, each, strict=True)) for each in own)
        outings[day] = replace(outings[day], friction_scale=factors, backlash=gaps)
    blocks = record(*outings, seconds=30, rate=500, seed=seed)
    twin = commissioned(robot_document(), blocks[:2])
    found = np.stack([later(twin, block) for block in blocks[2:]], axis=1)
    gap = np.arcsinh(added / (twin._parts.dynamics.fit.speed * CROSSING_TIME))
    truth = np.stack([*[np.log(scale)] * 3, 0 * gap, gap], axis=-1) / SCALES
    for i, kind in enumerate(("hips", "thighs", "knees")):
        own = found[:, :, i::3].reshape(3, -1, 5), truth[:, i::3].reshape(-1, 5)
        report(f"Simulated quadruped, {kind}", *own)


def ur10e(folder):
    def run(name, day):
        table = np.loadtxt(folder / name, delimiter=",")
        position, velocity, current = np.split(table[:, 1:19], 3, axis=1)
        signals = {"position": position, "velocity": velocity, "effort": current * NM_PER_AMPERE}
        return JointBlock.of(EPOCH + day * DAY + table[:, 0] - table[0, 0], 6, **signals)

    roles, joints = (
        yaml.safe_load((folder / "runs.yaml").read_text()),
        [f"{j}_joint" for j in UR10E],
    )
    document = {"robot": "ur10e", "urdf": folder / "ur10e.urdf", "joints": dict.fromkeys(joints)}
    twin = commissioned(document, [run(name, day) for day, name in enumerate(roles["baseline"])])
    runs, law = (
        [run(name, 10) for name in roles["later"] + roles["payload"]],
        twin._parts.dynamics.laws()[1],
    )
    load = twin._parts.dynamics.typical_load
    rises = {"as measured": 0, "worn elbow": RISE * np.eye(6)[2], "all worn": RISE}
    for title, rise in rises.items():
        added = (rise * law.torque(x.velocity, load, np.tanh(x.velocity / 0.005)) for x in runs)
        blocks = (replace(x, effort=x.effort + more) for x, more in zip(runs, added, strict=True))
        found = np.concatenate([later(twin, block) for block in blocks], axis=1)
        truth = np.outer(np.log1p(np.resize(rise, len(found[0]))), [1, 1, 1, 0, 0]) / SCALES
        shown = truth.any(axis=1) | (not truth.any())
        report(f"UR10e, {title}", found[:, shown], truth[shown])


if __name__ == "__main__":
    if sys.argv[1:]:
        ur10e(Path(sys.argv[1]) / "ur10e")
    legs()
