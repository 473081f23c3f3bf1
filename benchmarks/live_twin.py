"""What `LiveTwin.step` costs a control loop of twelve joints. Run it on an idle machine.

    python benchmarks/live_twin.py [SECONDS]

The robot is the two legs of the tests' humanoid, bolted down, under a position servo. The
loop sleeps until each cycle, as a real one does, or runs flat out, as a simulator does. The
estimator runs beside it. The baseline is a compensator in plain NumPy, which is told its constants
and checks nothing.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import yaml

import twin_node
from twin_node.live import compiled

sys.path.append(str(Path(__file__).parents[1] / "test"))
from humanoid import FEET, Humanoid

SECONDS, SETTLED = float(sys.argv[1]) if sys.argv[1:] else 10.0, 3.0
SERVO = 4000.0  # Nm/rad
WORN = 0.4  # The rise in friction of every third joint. One in all at once would be doubted.
TORQUE = {"gear_ratio": 50, "max_correction": 2.0}
OFFSETS = {"gear_ratio": 50, "max_offset": 0.02}
BOTH = TORQUE | OFFSETS
SPRINGS = OFFSETS | {"ratings": {"stiffness": 8e3, "tilt_stiffness": 5e4}}
SAG = {"correction": {"mode": "ideal"}, "tool_links": FEET}
CASES = {  # Each joint's keys, the robot's, and the compiled evaluator.
    "torque": (TORQUE, {}, compiled.LIBRARY),
    "offsets": (OFFSETS, {}, compiled.LIBRARY),
    "both, with two tools' sag": (TORQUE | SPRINGS, SAG, compiled.LIBRARY),
    "torque, with no compiler": (TORQUE, {}, Path("/absent")),
    "offsets, with no compiler": (OFFSETS, {}, Path("/absent")),
}


class Legs:
    def __init__(self, folder):
        self.whole, self.folder = Humanoid(folder), folder
        self.columns = [j for j, name in enumerate(self.whole.joints) if "leg" in name]

    def configured(self, joint, keys):
        joints = {self.whole.joints[j]: joint for j in self.columns}
        document = self.whole.document | {"joints": joints, **keys}
        (path := self.folder / "robot.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
        return path

    def work(self, day, seconds, shift=0.0, rate=100):
        shifts = shift * (np.arange(len(self.whole.joints)) % 3 == 0)
        block = self.whole.work(day, seconds, shifts, rate)
        q, v, effort = (x[:, self.columns] for x in (block.position, block.velocity, block.effort))
        reference = {"reference_position": q + effort / SERVO, "reference_velocity": v}
        return block.t, {"position": q, "velocity": v, "effort": effort, **reference}

    def commission(self):
        with twin_node.Twin(self.configured(BOTH, {}), self.folder / "worn") as twin:
            with twin.baseline():
                t, signals = self.work(0, 60)
                twin.feed(t, **signals)
            t, signals = self.work(1, 60, WORN)
            twin.feed(t, **signals)

    def copy_of_state(self):
        shutil.rmtree(state := self.folder / "state", ignore_errors=True)
        return shutil.copytree(self.folder / "worn", state)


class PlainCompensator:
    """Coulomb and viscous friction, as a torque and as an offset, each with a limit and a slew."""

    def __init__(self, joints):
        self.coulomb, self.viscous = np.full(joints, 1.5 * WORN), np.full(joints, 0.9 * WORN)
        self.torque, self.offset, self.t = np.zeros(joints), np.zeros(joints), 0.0

    def step(self, t, reference_velocity, **_):
        dt, self.t = t - self.t, t
        wanted = self.coulomb * np.tanh(reference_velocity / 0.01)
        wanted += self.viscous * reference_velocity
        torque, offset = np.clip(wanted, -2.0, 2.0), np.clip(wanted / SERVO, -0.02, 0.02)
        self.torque = self.torque + np.clip(torque - self.torque, -200 * dt, 200 * dt)
        self.offset = self.offset + np.clip(offset - self.offset, -0.2 * dt, 0.2 * dt)
        return self.torque, self.offset


def timed(label, step, paced, times, rows):
    """Prints the µs of a call, and the share of the outputs that were not zero."""
    took, outputs, start = [], [], time.monotonic() - times[0]
    for t, row in zip(times.tolist(), rows, strict=True):
        if paced:
            time.sleep(max(start + t - time.monotonic(), 0))
        before = time.perf_counter()
        output = step(t, **row)
        took.append(time.perf_counter() - before)
        outputs.append(np.array(output[:2]))
    figures = "".join(f"{each:9.0f}" for each in 1e6 * np.percentile(took, [50, 99, 100]))
    active = (np.array(outputs)[times > times[0] + SETTLED] != 0).mean(axis=(0, 2))
    print(f"  {label:38}{figures}{active[0]:9.0%}{active[1]:9.0%}", flush=True)


def main(folder):
    assert compiled.LIBRARY.exists(), "twin_node was installed without a compiler"
    legs = Legs(folder)
    legs.commission()
    for rate, paced in ((1000, False), (1000, True), (100, True), (30, True)):
        loop = f"{rate} Hz" if paced else "flat out"
        print(f"{loop + ', µs':40}   median      p99    worst  torques  offsets")
        times, signals = legs.work(2, SECONDS, WORN, rate)
        rows = [dict(zip(signals, row, strict=True)) for row in zip(*signals.values(), strict=True)]
        timed("plain NumPy", PlainCompensator(len(legs.columns)).step, paced, times, rows)
        for label, (*settings, library) in CASES.items():
            files = legs.configured(*settings), legs.copy_of_state()
            with patch.object(compiled, "LIBRARY", library), twin_node.LiveTwin(*files) as twin:
                timed(f"LiveTwin, {label}", twin.step, paced, times, rows)
            assert not twin.lost


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
