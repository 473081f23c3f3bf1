"""Fits a joint's twist to given terms, beside what the two encoders add to it themselves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array, Mask
from twin_node.core.backlash.alignment import LONGEST_LAG, Twists
from twin_node.core.backlash.measurements import MAD_TO_SD

ENCODER_ERROR = 2e-3
"""rad by which an output encoder may be off over a turn: a magnet mounted a little off centre."""

SCALE_ERROR = 0.02
"""Share by which the two encoders' scales may differ: a ratio of 50 set where it is 51."""

MOST_TWIST = 0.2
"""rad or m. No gear yields this much; an encoder with the wrong sign or scale does."""

TICK = 0.05
"""Seconds in which samples are counted as one, so that a faster rate is not more evidence."""

INDEPENDENT = 0.2
"""Share of the ticks that count as independent: a gear's errors change slowly."""

OUTLIER = 2.5
"""Times the scatter at which a sample has half its weight. Gaussian noise then loses little."""

FINEST = 1e-8
"""rad or m. No encoder resolves this, and exact data must not divide by zero."""


@dataclass(frozen=True)
class Fit:
    values: Array  # Of the terms that were asked for.
    covariance: Array
    residual: Array
    scatter: float

    @property
    def errors(self) -> Array:
        return np.asarray(np.sqrt(np.diag(self.covariance)))


def ticks(t: Array) -> int:
    """The number of `TICK`s in which there is a sample."""
    slots = t // TICK
    return int(np.count_nonzero(slots[1:] != slots[:-1])) + (len(t) > 0)


def scaled(term: Array) -> Array:
    """At most 1 in size, so that its coefficient is a twist."""
    return np.asarray(term / (abs(term).max() + 1e-12))


def fit(
    data: Twists,
    rotary: bool,
    *terms: Array,
    counted: Mask | None = None,
    nuisances: Sequence[tuple[Array, float]] = (),
) -> Fit:
    """Reweighted least squares with a Cauchy loss, which shrugs off samples between the flanks.

    The encoders' offset, scale, eccentricity and lag are always fitted too. So are `nuisances`,
    each with the prior standard deviation of its coefficient. Only `counted` samples have weight.
    """
    angle = data.position
    waves = [(wave(n * angle), ENCODER_ERROR / n**2) for n in (1, 2) for wave in (np.sin, np.cos)]
    columns, sds = zip(
        *((term, MOST_TWIST) for term in (*terms, np.ones(len(data)))),
        (angle - angle.mean(), SCALE_ERROR),
        *(waves if rotary else ()),
        (data.velocity, LONGEST_LAG),
        *nuisances,
        strict=True,
    )
    design, prior = np.array(columns), np.diag((np.array(sds) + FINEST) ** -2)

    counted = np.ones(len(data), bool) if counted is None else counted
    share = INDEPENDENT * ticks(data.t[counted]) / counted.sum()
    scatter, weights = max(float(data.twist.std()), FINEST), 1.0 * counted
    for _ in range(4):
        weighted = design * (weights * share / scatter**2)
        information = weighted @ design.T
        # Terms may repeat each other, and on exact data their priors are lost in rounding.
        covariance = np.linalg.inv(information + prior + 1e-12 * np.diag(np.diag(information)))
        values = covariance @ (weighted @ data.twist)
        residual = data.twist - values @ design
        scatter = max(MAD_TO_SD * float(np.median(abs(residual[counted]))), FINEST)
        weights = counted / (1 + (residual / (OUTLIER * scatter)) ** 2)
    asked = slice(len(terms))
    return Fit(values[asked], covariance[asked, asked], residual, scatter)
