"""Remaining life once vibration has raised an alert."""

import numpy as np

from twin_node.health.prognosis.history import Cells
from twin_node.health.prognosis.paths import deviates
from twin_node.signals import Array

SPREAD = 1.25
"""Log-sd of the remaining life."""


def seconds_left(cells: Cells, alerted: float, now: float) -> Array:
    """By draw. With nothing else known, a damaged part is halfway from its alert to its end."""
    return (now - alerted + 60) * np.exp(SPREAD * deviates(8)[:, 0])
