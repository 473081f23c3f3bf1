"""Trains the shipped weights on the simulator: `python -m twin_node.tools.training`."""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
import torch

from twin_node.common.resources import shipped
from twin_node.tools.training.calibration import Calibrated
from twin_node.tools.training.evaluation import scorecard
from twin_node.tools.training.examples import simulate
from twin_node.tools.training.export import export
from twin_node.tools.training.fitting import fit, fit_residual

JOINTS, HELD_OUT_JOINTS = 1600, 240
"""At each rate. Half of those held out calibrate the sds, and the other half judge them."""

UPDATES, RESIDUAL_UPDATES = 4500, 2000


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the encoder on the simulator.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the data and the updates")
    parser.add_argument("--out", type=Path, help="a folder; by default, models/")
    arguments = parser.parse_args()
    seed, effort, out = arguments.seed, arguments.effort, arguments.out or shipped("models")
    if seed < 0 or not 0.01 <= effort < math.inf:
        parser.error("--seed must not be negative, and --effort must be at least 0.01")
    if not out.is_dir():
        parser.error(f"--out: {out} is not a folder")

    torch.set_num_threads(1)  # The result would otherwise depend on the number of cores.
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    print("Simulating", file=sys.stderr)
    examples = simulate(round(JOINTS * effort) + HELD_OUT_JOINTS, rng)
    held_out = round(len(examples) * HELD_OUT_JOINTS / (JOINTS * effort + HELD_OUT_JOINTS))
    parts = np.split(rng.permutation(len(examples)), [held_out // 2, held_out])
    calibration, test, examples = (examples[rows] for rows in parts)

    print("Training", file=sys.stderr)
    trunk, readout, latent = fit(examples, round(UPDATES * effort))
    residual = fit_residual(examples, latent, round(RESIDUAL_UPDATES * effort))
    calibrated = Calibrated(trunk, readout, calibration)
    export(trunk, calibrated, residual, out)
    print(scorecard(trunk, calibrated, residual, test))


if __name__ == "__main__":
    main()
