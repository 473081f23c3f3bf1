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
