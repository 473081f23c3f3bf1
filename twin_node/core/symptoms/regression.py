"""The running sums from which each joint has a least-squares fit, with exponential forgetting."""

import numpy as np

from twin_node.common.signals import Array
from twin_node.core.dynamics.bins import BIN


def regressors(*signals: Array) -> Array:
    """(joints, terms, bins): 1, and then these. All are zero in a bin where any is missing."""
    terms = np.array([np.ones_like(signals[0].T), *(each.T for each in signals)])
    return np.where(np.isfinite(terms).all(axis=0), terms, 0.0).swapaxes(0, 1)


def with_products(sums: Array, terms: Array, memory: Array | float) -> Array:
    """(joints, terms, terms): the sums after these bins, over about `memory` seconds of bins."""
    products = terms @ terms.swapaxes(1, 2)
    kept = np.exp(products[:, 0, 0] * (-BIN / memory))
    return np.asarray(kept[:, None, None] * sums + products)
