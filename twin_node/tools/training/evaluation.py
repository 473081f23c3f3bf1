"""Scores the networks on simulated joints that they were neither fitted to nor calibrated on."""

import numpy as np
import torch

from twin_node.common.signals import Array
from twin_node.core.encoder.perceptron import Perceptron
from twin_node.core.encoder.residual import shared_torque
from twin_node.model.latent import NINETY_PERCENT, SCALES, SHIFTS
from twin_node.tools.training.calibration import Calibrated
from twin_node.tools.training.examples import Examples
from twin_node.tools.training.fitting import pooled, summarise_all
from twin_node.tools.training.network import Trunk


def scorecard(trunk: Trunk, readout: Calibrated, residual: Perceptron, examples: Examples) -> str:
    """A Markdown table of mean absolute errors, in the units of the changes."""
    with torch.no_grad():
        outputs = readout(*pooled(*summarise_all(trunk, examples)))
    mean, sd, evidence, _ = (output.numpy() for output in outputs)
    scales, truth = np.array([*SCALES, 1.0]), examples.truth
    error = (mean - truth) * scales
    rows = {
        "Error of the best constant": _size((truth - np.median(truth, axis=0)) * scales),
        "Error of the encoder": _size(error),
        **{f"at {rate} Hz": _size(error[examples.rate == rate]) for rate in (50, 1000)},
        "Share of 90% intervals that hold": _size(abs(mean - truth) < NINETY_PERCENT * sd),
    }
    names = [*SHIFTS, "total backlash"]
    lines = [f"| | {' | '.join(names)} |", "|---" * (1 + len(names)) + "|"]
    lines += [f"| {name} | {' | '.join(f'{x:.3f}' for x in row)} |" for name, row in rows.items()]

    late = examples.accelerated > 0
    ranked = (evidence[late, None] > evidence[~late]).mean()
    learned = shared_torque(residual, examples.history.swapaxes(0, 1), mean[:, : len(SHIFTS)])
    left = abs(examples.missed - learned.T).mean() / abs(examples.missed).mean()
    summary = (
        f"{len(truth)} joints. Accelerated wear: area under the ROC curve {ranked:.2f}. "
        f"The residual leaves {left:.0%} of the torque that the analytical layer misses."
    )
    return "\n".join([*lines, "", summary])


def _size(values: Array) -> Array:
    return np.asarray(abs(values).mean(axis=0))
