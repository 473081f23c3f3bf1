"""Joint-steps a second of the batched actuator, beside the loop around it. One thread, CPU time.

    python benchmarks/actuator.py

Compiling takes about a minute for each size of batch, and needs a C++ compiler.
"""

import time

import numpy as np
import torch

from twin_node.sim import STRAIN_WAVE, Actuator, Population

TARGET, SHAPES = 5e6, ((1024, 4), (4096, 12))
DT, INERTIA, ROUNDS, STEPS = 0.002, 2.0, 8, 50  # Each round has one update of heat and wear.
ROWS = "PD and links alone", "the actuator's step", "both together"
BACKENDS = {
    "NumPy": {},
    "PyTorch": {"device": "cpu"},
    "compiled": {"device": "cpu", "compiled": True},
}


def rates(shape, backend):
    """For each of `ROWS`, the best of a few rounds of PD control of free links."""
    actuator = Actuator(STRAIN_WAVE, shape, DT, population=Population(), **backend)
    goals = np.random.default_rng(0).uniform(-1, 1, (ROUNDS, *shape))
    goals = torch.tensor(goals, dtype=torch.float32) if backend else goals
    position, velocity, rounds = 0 * goals[0], 0 * goals[0], []
    for goal in goals:
        stepping, start = 0.0, time.process_time()
        for _ in range(STEPS):
            command = (200 * (goal - position) - 30 * velocity).clip(-150, 150)
            stepping -= time.process_time()
            torque = actuator.step(command, position, velocity, INERTIA)
            stepping += time.process_time()
            velocity = velocity + DT / INERTIA * torque
            position = position + DT * velocity
        whole = time.process_time() - start
        rounds.append([whole - stepping, stepping, whole])
    return STEPS * np.prod(shape) / np.min(rounds, axis=0)


def main():
    torch.set_num_threads(1)
    print(f"{'Millions of joint-steps a second':36}" + "".join(f"{n:>10}" for n in BACKENDS))
    tables = [np.transpose([rates(shape, each) for each in BACKENDS.values()]) for shape in SHAPES]
    for shape, table in zip(SHAPES, tables, strict=True):
        for name, row in zip(ROWS, table / 1e6, strict=True):
            print(f"{np.prod(shape):6} joints, {name:21}" + "".join(f"{r:10.1f}" for r in row))
    met = tables[0][ROWS.index("the actuator's step")].max() >= TARGET
    print(f"Target of {TARGET / 1e6:.0f} million at 4,096 joints: {'met' if met else 'missed'}")
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
