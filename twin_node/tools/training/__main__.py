"""Trains the shipped weights on the simulator: `python -m twin_node.tools.training`."""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from twin_node.common.resources import shipped
from twin_node.core.encoder.readout import MOST_WINDOWS
from twin_node.core.encoder.weights import NETWORK
from twin_node.tools.training.evaluation import scorecard
from twin_node.tools.training.examples import joined, simulate
from twin_node.tools.training.fit_readout import calibrate, fit_readout
from twin_node.tools.training.fit_trunk import fit_trunk
from twin_node.tools.training.fitting import Weights
from twin_node.tools.training.histories import Histories

SHORT_ROUNDS, SHORT_GROUP, SHORT_WINDOWS = 24, 80, 6
LONG_ROUNDS, LONG_GROUP = 16, 50
"""For the trunk and for the readout: batches of the simulator, and its joints at each rate."""

TRUNK_UPDATES, READOUT_UPDATES = 26_000, 6000

HELD_OUT = 0.25
"""Of the long records. Half of those calibrate the sds, and the other half judge them."""


def trained_trunk(seed: int, effort: float) -> Weights:
    rng = _seeded(seed, 0)
    rounds = range(math.ceil(SHORT_ROUNDS * effort))
    examples = joined([part for _ in rounds for part in simulate(SHORT_GROUP, SHORT_WINDOWS, rng)])
    return fit_trunk(examples, round(TRUNK_UPDATES * effort))


def long_records(trunk: Weights, seed: int, effort: float) -> Histories:
    rng = _seeded(seed, 1)
    rounds = range(math.ceil(LONG_ROUNDS * effort))
    parts = (part for _ in rounds for part in simulate(LONG_GROUP, MOST_WINDOWS, rng))
    return joined([Histories.of(trunk, part) for part in parts])


def finish(trunk: Weights, histories: Histories, seed: int, effort: float, out: Path) -> str:
    """Fit the rest, write the weights, and return their scorecard."""
    held_out = round(HELD_OUT * len(histories))
    parts = np.split(_seeded(seed, 2).permutation(len(histories)), [held_out // 2, held_out])
    calibration, test, seen = (histories[rows] for rows in parts)
    weights = trunk | calibrate(fit_readout(seen, round(READOUT_UPDATES * effort)), calibration)
    arrays: dict[str, Any] = {name: values.numpy() for name, values in weights.items()}
    np.savez(out / NETWORK, **arrays)
    return scorecard(weights, test)


def _seeded(seed: int, stage: int) -> np.random.Generator:
    """Each stage has seeds of its own, so that a change to one leaves those before it alone."""
    torch.set_num_threads(1)  # The result would otherwise depend on the number of cores.
    torch.set_flush_denormal(True)
    torch.manual_seed(3 * seed + stage)
    return np.random.default_rng([seed, stage])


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

    print("The trunk", file=sys.stderr)
    trunk = trained_trunk(seed, effort)
    print("The readout", file=sys.stderr)
    print(finish(trunk, long_records(trunk, seed, effort), seed, effort, out))


if __name__ == "__main__":
    main()
