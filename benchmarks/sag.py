"""Tool sag against a finely segmented MuJoCo arm: predicted, cancelled, and fitted from readings.

python benchmarks/sag.py [--arms N]

The arm is 0.9 m long, with two tubes of 16 segments, tilting bearings and gears of three zones. For
the fit, each arm differs from its URDF by 0.5 mm, 1 mrad and 15% of its masses, has backlash, and
is measured with 0 and 5 kg. The fit's constants were chosen on other draws of the same arm.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))

import elastic_arm as rig

from twin_node.core.twin import TwinCore
from twin_node.model.config import load_config
from twin_node.model.mechanism import Mechanism
from twin_node.model.structure import point_mass
from twin_node.tools.stiffness import calibrate, read_readings, settings_of, setup_of

PAYLOAD, POSES = 5.0, 200


def rms(vectors):
    return 1e3 * np.sqrt(np.mean(np.sum(np.square(vectors), axis=-1)))


def predicted(path, poses, payload):
    model = replace(TwinCore(load_config(path)).sag(), payload=payload)
    return np.array([model.at_rest(pose)["tool"].deflection for pose in poses])


def sagged(arm, poses, payload):
    return np.array([arm.settled(pose, payload) - arm.rigid(pose) for pose in poses])


def prediction(folder, rng):
    arm, poses, path = rig.ElasticArm(rig.tight()), rig.poses(rng, POSES), rig.configure(folder)
    for payload in (0.0, PAYLOAD):
        true = sagged(arm, poses, payload)
        miss = predicted(path, poses, payload) - true
        most = 1e3 * np.linalg.norm([true, miss], axis=2).max(axis=1)
        print(f"{payload:g} kg: sag {rms(true):.3f} mm RMS, up to {most[0]:.3f}; ", end="")
        print(f"missed by {rms(miss):.4f}, up to {most[1]:.4f}")


def cancellation(folder, rng):
    """Of the bearings and links, on gears that do not yield."""
    arm = rig.ElasticArm(tuple(replace(each, zones=(1e12,) * 3) for each in rig.tight()))
    structure = TwinCore(load_config(rig.configure(folder))).robot.structure
    mechanism = Mechanism(structure.carrying({}, {"tool": point_mass(PAYLOAD, np.zeros(3))}), 6)
    for label, joint in (("anywhere", None), ("elbow straight", 2), ("wrist straight", 4)):
        poses, before, after, offsets = rig.poses(rng, POSES), [], [], []
        if joint:
            poses[:, joint] = rng.uniform(-0.05, 0.05, POSES)
        for pose in poses:
            mechanism.load(np.array([pose, 0 * pose, 0 * pose]))
            offsets.append(mechanism.against_sag(np.ones(6)))
            before.append(arm.settled(pose, PAYLOAD) - arm.rigid(pose))
            after.append(arm.settled(pose + offsets[-1], PAYLOAD) - arm.rigid(pose))
        worse = (np.linalg.norm(after, axis=1) > np.linalg.norm(before, axis=1)).sum()
        print(f"{label}: {rms(before):.3f} to {rms(after):.3f} mm, worse in {worse}; ", end="")
        print(f"offsets up to {1e3 * np.abs(offsets).max():.1f} mrad")


def true_value(arm, kind, name):
    axis = arm.axes[rig.NAMES.index(name.removesuffix("_link"))]
    moment = rig.section(axis.tube)[1] if axis.tube else np.inf
    values = axis.zones[0], axis.tilt, rig.YOUNG * moment, rig.SHEAR * 2 * moment
    return values[("gear", "tilt", "bending", "torsion").index(kind)]


def fitted(folder, rng, count, noise, known, gauge=False):
    """Errors in mm: rigid, held out, and of the printed keys against the truth in new poses."""
    arm, path = rig.as_built(rng), rig.configure(folder, springs=False)
    if not known:  # Neither the gears' zones nor where the tubes run.
        rig.configure(folder, gears=False, springs=False, links={})
    if gauge:
        rig.write_readings(folder / "r.csv", rig.gauged(arm, rng, count, noise=noise), ["dz"])
    else:
        rig.write_readings(folder / "r.csv", rig.tracked(arm, rng, count, noise=noise))
    twin = TwinCore(load_config(path))
    setup, gears = setup_of(twin, None, rig.CENTRE, None, keep=False), twin.sag().gears
    readings = read_readings(folder / "r.csv", twin.robot.joints, setup.joints)
    found = calibrate(twin.config, twin.robot, gears, readings, setup)
    keys = settings_of(found, twin.config, gears)
    keys["joints"] = dict.fromkeys(rig.NAMES) | keys["joints"]
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | keys, sort_keys=False))

    poses, tight = rig.poses(rng, 40), rig.ElasticArm(rig.tight(arm.axes))
    true = sagged(tight, poses, PAYLOAD) - sagged(tight, poses, 0.0)
    miss = predicted(path, poses, PAYLOAD) - predicted(path, poses, 0.0) - true
    # A gear that is fitted as linear has no one true value.
    told = [e for e, own in found.elements.items() if own.least and (known or e.kind != "gear")]
    ranges = [(found.elements[each], true_value(arm, *each)) for each in told]
    covered = np.mean([own.least <= value <= own.most for own, value in ranges])
    determined = sum(own.determined for own in found.elements.values())
    errors = 1e3 * found.rigid_error, 1e3 * found.held_out_error, rms(true), rms(miss)
    return *errors, covered, determined, len(found.outliers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arms", type=int, default=20)
    parser.add_argument("--seed", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(options.seed)
        prediction(folder, rng)
        cancellation(folder, rng)
        print("rigid, held out; true shift, its miss; in range, determined; outliers")
        for label, *how in (
            ("tracker, 40 poses, 20 µm", 40, 2e-5, True),
            ("tracker, 40 poses, 20 µm, only the URDF", 40, 2e-5, False),
            ("tracker, 15 poses, 50 µm", 15, 5e-5, True),
            ("tracker, 150 poses, 10 µm", 150, 1e-5, True),
            ("gauge, 40 poses, 10 µm", 40, 1e-5, True, True),
        ):
            rows = [fitted(folder, rng, *how) for _ in range(options.arms)]
            print(f"{label}:", np.mean(rows, axis=0).round(3))


if __name__ == "__main__":
    main()
