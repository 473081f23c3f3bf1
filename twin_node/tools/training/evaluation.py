"""Scores the network on simulated joints that it was neither fitted to nor calibrated on."""

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.encoder import readout
from twin_node.core.encoder.summaries import AVERAGES, GEAR
from twin_node.model.latent import NINETY_PERCENT, SHIFTS
from twin_node.tools.training.fitting import Weights
from twin_node.tools.training.histories import Histories, after_step, settled


def scorecard(weights: Weights, histories: Histories) -> str:
    """A Markdown table of RMS errors over those of "always as new", and what else was scored."""
    states = settled(histories)
    truth, kind, fast = states.truth.numpy(), histories.kind, histories.rate > 400
    prompt, steady = readout.read(weights, states.summaries, states.counts)
    error, answered = prompt.latent.numpy() - truth, prompt.weight.numpy() > 0
    reverses = histories.crossed[:, :2].sum(2).min(1) >= 3
    groups = {
        "Arms at 500 Hz whose load reverses": (kind == 0) & fast & reverses,
        "Other arms at 500 Hz": (kind == 0) & fast & ~reverses,
        "Arms at 125 Hz or less": (kind == 0) & (histories.rate < 200),
        "Legs at 500 Hz": (kind == 1) & fast,
        "Position servos": kind == 2,
        "All": answered,
    }
    rows = {
        name: _rms(error[own & answered]) / _rms(truth[own & answered])
        for name, own in groups.items()
    }
    stepped = readout.read(weights, *after_step(histories, 4)[:2])[0].latent.numpy() - truth
    rows["All, 2 s after a step"] = _rms(stepped[answered]) / _rms(truth[answered])
    holds = abs(prompt.mean.numpy() - truth) < NINETY_PERCENT * prompt.sd.numpy()
    rows["Share of 90% intervals that hold"] = holds[answered].mean(0)
    states.summaries[:, 0, :, GEAR] = 0
    blind = readout.read(weights, states.summaries, states.counts)[0].latent.numpy() - truth
    rows["All, without the trunk's baseline"] = _rms(blind[answered]) / _rms(truth[answered])
    lines = [f"| | {' | '.join(SHIFTS)} |", "|---" * (1 + len(SHIFTS)) + "|"]
    lines += [f"| {name} | {' | '.join(f'{x:.2f}' for x in row)} |" for name, row in rows.items()]

    late = states.accelerated.numpy() > 0
    heard = states.summaries[:, -1, 1, AVERAGES - 1].numpy() > 0
    evidence, friction = steady.evidence.numpy(), steady.mean[:, 0].numpy()
    areas = (
        f"{_area(evidence[own], late[own]):.2f} {name} "
        f"(friction alone {_area(friction[own], late[own]):.2f})"
        for name, own in (("with vibration", heard), ("without", answered & ~heard))
    )
    summary = f"{answered.sum()} joints. Accelerated wear, area under the ROC curve: "
    summary += ", ".join(areas)
    return "\n".join([*lines, "", summary])


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.square(values).mean(axis=0)))


def _area(score: Array, late: Mask) -> float:
    return float((score[late, None] > score[~late]).mean())
