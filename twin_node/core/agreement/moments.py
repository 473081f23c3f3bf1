"""Least squares from sums of products, which take no more room as the data goes on."""

import numpy as np

from twin_node.common.signals import Array

RIDGE = 1e-9
"""Of each column's own size: enough to solve with columns that are empty or alike."""


def regress(moments: Array) -> tuple[Array, Array, Array]:
    """Fit the last column to the others, for each of a stack of matrices XᵀX.

    Returns the slopes, their covariance for noise of unit variance, and the squares left over.
    """
    own, shared = moments[..., :-1, :-1], moments[..., :-1, -1]
    size = np.sqrt(np.maximum(np.diagonal(own, axis1=-2, axis2=-1), 1e-30))
    scale = size[..., None] * size[..., None, :]
    covariance = np.linalg.inv(own / scale + RIDGE * np.eye(own.shape[-1])) / scale
    slopes = (covariance @ shared[..., None])[..., 0]
    return slopes, covariance, np.maximum(moments[..., -1, -1] - (slopes * shared).sum(axis=-1), 0)
