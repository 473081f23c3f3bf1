"""Scores a network's latent against the truth of simulated joints that it was not trained on."""

from pathlib import Path

import numpy as np
import onnxruntime

from twin_node.encoder.examples import Examples
from twin_node.encoder.latent import SCALES, SHIFTS, pool
from twin_node.encoder.windows import CHANNELS, in_motion
from twin_node.signals import Array

NINETY_PERCENT = 1.645
"""Standard deviations each way."""


def scorecard(weights: Path, examples: Examples) -> str:
    """Markdown tables of the errors of the exported file, in the units of the changes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(weights, options)
    moving = in_motion(examples.windows)[..., None]
    outputs = np.array([session.run(None, {"window": joint}) for joint in examples.windows])
    means = (outputs.swapaxes(0, 1) * moving).sum(axis=2) / np.maximum(moving.sum(axis=1), 1)
    latent, spread = pool(*means)

    truth, error = examples.latent * SCALES, (latent - examples.latent) * SCALES
    covered = (abs(latent - examples.latent) < NINETY_PERCENT * spread).mean(axis=0)
    unchanged = ~examples.latent.any(axis=1)
    rows = {
        "RMS error of always answering zero": _rms(truth),
        "RMS error of the encoder": _rms(error),
        "RMS answer for an unchanged joint": _rms(error[unchanged]),
        **{
            f"RMS error at {rate:g} Hz": _rms(error[examples.rate == rate])
            for rate in (examples.rate.min(), examples.rate.max())
        },
        "Share of 90% intervals that hold the truth": covered,
    }
    lines = [f"| | {' | '.join(SHIFTS)} |", "|---" * (1 + len(SHIFTS)) + "|"]
    lines += [f"| {name} | {' | '.join(f'{x:.3f}' for x in row)} |" for name, row in rows.items()]
    fitted = _least_squares(examples)
    able = np.isfinite(fitted)
    lines += [
        "",
        f"On the {able.sum()} of {len(able)} joints where least squares has its inputs, its RMS "
        f"error on friction is {_rms((fitted - truth[:, 0])[able]):.3f} and the encoder's is "
        f"{_rms(error[able, 0]):.3f}.",
    ]
    return "\n".join(lines)


def _least_squares(examples: Examples) -> Array:
    """ln(1 + s) from the fit excess = s·friction + offset, over the samples that slide."""
    velocity, friction, excess = (
        examples.windows[:, :, CHANNELS.index(name)] for name in ("velocity", "friction", "excess")
    )
    usable = np.isfinite(friction + excess) & (abs(velocity) > 0.2)
    shifts = np.full(len(usable), np.nan)
    for joint, rows in enumerate(usable):
        x, y = friction[joint][rows], excess[joint][rows]
        if (x > 0).any() and (x < 0).any():  # One direction cannot tell friction from the offset.
            shifts[joint] = np.log1p(max(np.polyfit(x, y, 1)[0], -0.8))
    return shifts


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))
