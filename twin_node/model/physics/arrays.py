"""Lets a law run on NumPy arrays and on PyTorch tensors, without importing PyTorch."""

import sys
from typing import Any, TypeAlias

import numpy as np

Values: TypeAlias = Any
"""A number, a NumPy array or a PyTorch tensor. The arguments of one call broadcast together."""


def library(values: Values) -> Any:
    """`torch` for a tensor and `numpy` otherwise. Laws use only the functions that both have."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and isinstance(values, torch.Tensor) else np


def like(values: Values, other: Values) -> Values:
    """`values` in the library and the precision of `other`, and on its device."""
    if library(other) is np:
        return np.asarray(values, other.dtype)
    return library(other).as_tensor(values, dtype=other.dtype, device=other.device)


def filled(values: Values) -> Values:
    """With zero for NaN."""
    xp = library(values)
    return xp.where(xp.isnan(values), 0.0, values)


def held(values: Values, where: Values) -> Values:
    """Along the last axis, the value at the latest place `where`, or else the first value."""
    xp, steps = library(values), values.shape[-1]
    if xp is np:
        return np.take_along_axis(values, np.maximum.accumulate(where * np.arange(steps), -1), -1)
    return values.gather(-1, (where * xp.arange(steps, device=values.device)).cummax(-1).values)
