"""Chooses a joint's friction law from a ladder of nested ones, by cross-validation.

Each rung is fitted to four fifths of the joint's motion and scored on the rest, in turn. The
lowest rung that the best does not clearly beat is chosen (the one-standard-error rule).
"""

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.dynamics.constraints import within_bounds
from twin_node.core.dynamics.joint_model import Parameters
from twin_node.core.dynamics.priors import Prior
from twin_node.model.physics.friction import LADDER

FOLDS, BLOCK = 5, 20
"""The motion is dealt out in blocks of so many bins, a second: longer than its errors last."""

WORTH = 0.02
"""The least share of the held-out error that a higher rung must take away. A program that repeats
itself repeats its errors too, so that any gain, however small, would come out as significant."""

_ADDED = [[Parameters._fields.index(term) for term in terms] for terms in LADDER.values()]


def above(rung: int) -> list[int]:
    """The rows of `Parameters` that this rung lacks."""
    return [row for rows in _ADDED[rung + 1 :] for row in rows]


def choose(design: Array, target: Array, prior: Prior) -> tuple[int, Array]:
    """One joint's rung, and the values at which the rows `above` it are held.

    `design` and `target` are its whitened, linear problem in the distance from the prior's mean.
    A term is held at zero as far as the motion has tested it, and at its prior as far as not:
    a joint that has carried no load may still have load friction.
    """
    design, size = design * prior.sd, len(prior.sd)
    low, high, zero = (np.array([prior.low, prior.high, 0 * prior.sd]) - prior.mean) / prior.sd
    block = np.arange(len(target)) // BLOCK
    fold = block % FOLDS
    grams = np.array([design[fold == k].T @ design[fold == k] for k in range(FOLDS)])
    scores = np.array([target[fold == k] @ design[fold == k] for k in range(FOLDS)])
    information = np.eye(size) + grams.sum(axis=0)
    held = zero * (1 - np.diag(np.linalg.inv(information)))

    def errors(rung: int) -> Array:
        """By block."""
        free = np.delete(np.arange(size), above(rung))
        points = np.zeros((FOLDS, size))
        points[:, above(rung)] = held[above(rung)]
        for point, gram, score in zip(points, grams, scores, strict=True):
            covariance = np.linalg.inv((information - gram)[np.ix_(free, free)])
            best = covariance @ (scores.sum(axis=0) - score - (information - gram) @ point)[free]
            slots = np.arange(len(free))
            point[free] = within_bounds(best, covariance, slots, low[free], high[free])
        return np.bincount(block, abs(target - (design * points[fold]).sum(axis=1))).astype(float)

    table = np.array([errors(rung) for rung in range(len(LADDER))])
    best = table[table.sum(axis=1).argmin()]
    excess = table - best
    margin = np.maximum(excess.std(axis=1) * np.sqrt(len(best)), WORTH * best.sum())
    rung = int(np.argmax(excess.sum(axis=1) <= margin))
    return rung, (prior.mean + prior.sd * held)[above(rung)]
