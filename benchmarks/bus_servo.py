"""The simulated XL330 in position mode, rolled out on Rhoban's recordings of a real one.

    python benchmarks/bus_servo.py DATA [PARAMETERS.json ...]

DATA is the folder of measured data, with the recordings in `xl330`. The others are BAM's
parameter files, which are rolled out beside the preset.

Each log is rolled out from its goals alone, for 6 s with no reset, and scored by the mean absolute
error in position. That does not test the preset's backlash, stiffness, heat or wear.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from twin_node.sim import XL330, Actuator, VoltageLoop, read_bam

sys.path.append(str(Path(__file__).parents[1] / "test"))
import xl330


def rollout_errors(spec, logs):
    """The mean |error| in position over each log, in rad. Nothing is reset along the way."""

    def signal(name):
        each = [log.resampled(name) for log in logs]
        return np.transpose([one[: min(map(len, each))] for one in each])[..., None]

    def constant(read):
        return np.array([[read(log)] for log in logs])

    measured, goals, enabled = map(signal, ("position", "reference_position", "enabled"))
    inertia = constant(lambda log: log.mass * log.length**2)
    weight = constant(lambda log: xl330.GRAVITY * log.mass * log.length)
    supply = replace(spec.drive, voltage=constant(lambda log: log.block.bus_voltage[0]))
    loop = VoltageLoop.of("xl330", constant(lambda log: log.gain))
    servo = Actuator(replace(spec, drive=supply), inertia.shape, xl330.DT, servo=loop)
    position, velocity, path = measured[0], np.zeros_like(inertia), []
    servo.reset(position=position, temperature=constant(lambda log: log.block.temperature[0, 0]))
    for goal, on in zip(goals, enabled > 0.5, strict=True):
        path.append(position)
        servo.enabled, load = on, weight * np.sin(position)
        torque = servo.step(goal, position, velocity, inertia, load)
        velocity = velocity + xl330.DT * (torque - load) / inertia
        position = position + xl330.DT * velocity
    return abs(path - measured).mean(axis=0).ravel()


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logs = xl330.logs(Path(sys.argv[1]) / "xl330")
    gains = np.array([log.gain for log in logs])
    specs = {"XL330": XL330} | {Path(path).name: read_bam(path).spec for path in sys.argv[2:]}
    print(f"{'mrad at gain':14}" + "".join(f"{gain:7}" for gain in np.unique(gains)) + "    all")
    for name, spec in specs.items():
        errors = 1e3 * rollout_errors(spec, logs)
        means = *(errors[gains == gain].mean() for gain in np.unique(gains)), errors.mean()
        print(f"{name:14}" + "".join(f"{mean:7.1f}" for mean in means))


if __name__ == "__main__":
    main()
