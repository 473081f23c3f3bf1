"""What does the ros2_control controller's evaluator add to a control cycle?

Each cycle is timed by itself, with one reading of the clock, at -O2 and with a warm cache. A new
model comes every 500 cycles. The baselines are fixed Coulomb and viscous compensation in C++, which
has no checks, and the Python evaluator on the same model.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "test"))

from random_models import random_model, serial  # noqa: E402

from twin_node.core.compensation import curves  # noqa: E402
from twin_node.core.compensation.corrector import Corrector  # noqa: E402

KNOTS = 2 * curves.KNOTS + 1


def arm(joints, springs):
    return random_model(0, joints, serial(joints), knots=KNOTS, springs=springs)


def in_cpp(program, kind, joints, model=None):
    data = model.to_bytes() if model else b""
    return map(float, subprocess.check_output([program, kind, str(joints)], input=data).split())


def in_python(model):
    corrector, rates, spans, changed = Corrector(model.joints), 1 + np.arange(6) / 10, [], []
    for k in range(10_000):
        if k % 500 == 0:
            corrector.load(model, k / 1000)
        state = 0.5 * np.sin(rates * k / 1000), 0.5 * rates * np.cos(rates * k / 1000)
        start = time.perf_counter()
        correction = corrector.step(k / 1000, k / 1000, *state, *state)
        spans.append(time.perf_counter() - start)
        changed.append(correction.offset != 0)
    return *1e6 * np.percentile(spans, [50, 99, 99.9]), np.mean(changed)


def main():
    with TemporaryDirectory() as folder:
        program, source = Path(folder) / "controller", Path(__file__).with_suffix(".cpp")
        options = "-std=c++17", "-O2", "-I", ROOT / "include"
        subprocess.run(["g++", *options, source, "-o", program], check=True)
        rows = {
            "fixed compensation, 6 joints": in_cpp(program, "fixed", 6),
            "no twin, 6 joints": in_cpp(program, "offset", 6),
            "torque, 6 joints": in_cpp(program, "torque", 6, arm(6, 0)),
            "offset, 6 joints": in_cpp(program, "offset", 6, arm(6, 0)),
            "offset, 6 joints, 30 springs": in_cpp(program, "offset", 6, arm(6, 5)),
            "offset, 12 joints, 60 springs": in_cpp(program, "offset", 12, arm(12, 5)),
            "Python, 6 joints, 30 springs": in_python(arm(6, 5)),
        }
    print(f"{'µs a cycle':32}{'median':>9}{'p99':>9}{'p99.9':>9}{'corrected':>11}")
    for name, (*spans, changed) in rows.items():
        print(f"{name:32}{''.join(f'{x:9.2f}' for x in spans)}{changed:11.0%}")


if __name__ == "__main__":
    main()
