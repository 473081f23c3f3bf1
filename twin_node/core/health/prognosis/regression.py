"""Bayesian linear regression that weighs many rival terms, one at a time, in closed form."""

from dataclasses import dataclass

import numpy as np

from twin_node.common.signals import Array


@dataclass(frozen=True)
class Rivals:
    """For each rival term, what follows if it is the one that is present."""

    log_evidence: Array
    size: Array  # The posterior mean of its coefficient.
    size_sd: Array
    misfit: Array  # How many times larger the noise is than was stated; at least 1.


class Regression:
    """y = Σ βᵢ·termᵢ + noise, where each βᵢ is standard normal: a term carries its prior size.

    Terms are rows. `whitener` is the inverse of the Cholesky factor of the noise's covariance.
    """

    def __init__(self, y: Array, whitener: Array, terms: Array) -> None:
        self._whitener, self._y = whitener, whitener @ y
        self._terms = terms @ whitener.T
        precision = np.eye(len(terms)) + self._terms @ self._terms.T
        self._root = np.linalg.inv(np.linalg.cholesky(precision))
        self._explained = self._root @ self._terms

    def weigh(self, rivals: Array) -> Rivals:
        """Add each row of `rivals` in turn. A row of zeros stands for adding nothing."""
        white = rivals @ self._whitener.T
        shared, shared_y = white @ self._explained.T, self._explained @ self._y
        precision = 1 + np.maximum((white**2).sum(axis=1) - (shared**2).sum(axis=1), 0)
        size = (white @ self._y - shared @ shared_y) / precision
        chi_square = self._y @ self._y - shared_y @ shared_y - size**2 * precision
        # The stated noise is a floor. Above it the noise takes its most likely size.
        count = len(self._y)
        excess = np.maximum(chi_square / count, 1)
        log_evidence = -(chi_square / excess + count * np.log(excess) + np.log(precision)) / 2
        return Rivals(log_evidence, size, np.sqrt(excess / precision), np.sqrt(excess))

    def coefficients(self, added: Array, draws: Array | float = 0.0) -> Array:
        """β for each row of `added`, a known part of y; `draws` are standard normal deviates."""
        rest = self._y - added @ self._whitener.T
        coefficients: Array = (rest @ self._explained.T + draws) @ self._root
        return coefficients

    @property
    def log_occam(self) -> float:
        """The part of the log evidence that all rivals share: the price of the terms' freedom."""
        return float(np.log(np.diag(self._root)).sum())

    @property
    def coefficient_sd(self) -> Array:
        sd: Array = np.sqrt((self._root**2).sum(axis=0))
        return sd


def log_normal_cdf(z: Array) -> Array:
    """log Φ(z), by a logistic curve in a cubic that is within 0.0002 of Φ."""
    log_probability: Array = -np.logaddexp(0, -1.5976 * z - 0.070566 * z**3)
    return log_probability


def normalised(log_weights: Array) -> Array:
    weights: Array = np.exp(log_weights - log_weights.max())
    return weights / float(weights.sum())
