"""Checks the arrays that a caller hands to the Python API. Every check raises `RecordingError`."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from twin_node.common.errors import RecordingError
from twin_node.common.signals import Array, JointBlock, VibrationChunk
from twin_node.inputs.feet import by_joint, no_feet
from twin_node.model.config import Config
from twin_node.model.legs import contact_columns

LATEST = 1e11
"""Seconds: beyond any date, and short of today's in milliseconds."""


class ArrayReader:
    """What it returns is a copy, so the caller may reuse its buffers."""

    def __init__(self, config: Config) -> None:
        self._joints, self._sensors = len(config.joints), config.vibration
        self._feet = contact_columns(config)
        columns = vars(JointBlock.of(np.empty(0), self._joints))
        self._shapes = {name: each.shape[1:] for name, each in columns.items() if name != "t"}

    def signals(
        self,
        rows: tuple[int, ...],
        given: Mapping[str, ArrayLike | None],
        contact: Mapping[str, ArrayLike] | None,
    ) -> dict[str, Array]:
        """Fields of a `JointBlock`. `rows` is (samples,), or () for one. None is left out."""
        arrays, shapes = {}, self._shapes
        for name, values in given.items():
            if name not in shapes:
                raise RecordingError(f"unknown signal `{name}`; known: {', '.join(shapes)}")
            if values is not None:
                arrays[name] = numbers(name, values, rows + shapes[name])
        if contact is not None and (by_foot := self._contacts(rows, contact)):
            arrays["contact"] = by_joint(by_foot, self._feet, self._joints).reshape(
                *rows, self._joints
            )
        return arrays

    def chunk(self, sensor: str, t: float, samples: ArrayLike) -> VibrationChunk:
        if sensor not in self._sensors:
            known = ", ".join(self._sensors) or "none"
            raise RecordingError(f"unknown sensor `{sensor}`; configured: {known}")
        values = numbers("samples", samples).astype(np.float32)
        values = values[:, None] if values.ndim == 1 else values
        if values.ndim != 2 or not 1 <= values.shape[1] <= 3 or not np.isfinite(values).all():
            raise RecordingError("vibration must be finite, as (samples, one to three axes)")
        return VibrationChunk(sensor, seconds(t), values)

    def _contacts(self, rows: tuple[int, ...], given: Mapping[str, ArrayLike]) -> dict[str, Array]:
        if not isinstance(given, Mapping):
            raise RecordingError("`contact` must map each foot's name to its samples")
        if others := [name for name in given if name not in self._feet]:
            raise RecordingError(f"`contact`: {no_feet(others, self._feet)}")
        return {foot: numbers(foot, values, rows).ravel() for foot, values in given.items()}


def numbers(name: str, given: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    try:
        values = np.array(given, float)
    except (OverflowError, TypeError, ValueError) as error:
        raise RecordingError(f"`{name}` is not an array of numbers: {error}") from None
    if shape is not None and values.shape != shape:
        raise RecordingError(f"`{name}` has shape {values.shape}, not {shape}")
    return values


def seconds(t: float) -> float:
    value = t if type(t) is float else float(numbers("t", t, ()))
    if not -LATEST < value < LATEST:
        raise RecordingError(f"`t` must be a time in seconds, not {t}")
    return value
