"""The twin from Python, without ROS. docs/python.md is the manual."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twin_node.common.errors import RecordingError, StateError
from twin_node.common.signals import Array, Batch, JointBlock, VibrationChunk
from twin_node.inputs.feet import by_joint, no_feet
from twin_node.model.config import load_config
from twin_node.model.legs import contact_columns
from twin_node.outputs.export.robot import condition, parse_when
from twin_node.state import checkpoints
from twin_node.state.reader import Reader
from twin_node.state.session import Session

_Path = str | PathLike[str]


class Twin:
    """Owns a state folder for a `with` block, and saves on leaving it without an error.

    Like a replay, it skips times that the state has seen. Every call may raise `TwinError`.
    """

    def __init__(self, config: _Path, state: _Path) -> None:
        self._config, self._stack = load_config(Path(config)), ExitStack()
        self._session = self._stack.enter_context(Session(self._config, Path(state)))
        self._core, self._half_made = self._session.twin, False
        self._feet = contact_columns(self._config)

    def __enter__(self) -> "Twin":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._stack:
            if error is None:
                self.save()
                checkpoints.take(self._session.folder, self._config.robot)

    @property
    def joints(self) -> tuple[str, ...]:
        """The names, in the order of the columns."""
        return self._config.joint_names

    def feed(
        self, t: ArrayLike, *, contact: Mapping[str, ArrayLike] | None = None, **signals: ArrayLike
    ) -> None:
        """Take Unix times, and signals of the plain CSV form as (samples, joints) arrays.

        `bus_voltage` and `ambient_temperature` are (samples,), `imu` is (samples, 6), and
        `contact` maps each foot's name to (samples,).
        """
        times, count = np.atleast_1d(_numbers("t", t)), len(self.joints)
        shapes = {k: v.shape for k, v in vars(JointBlock.of(times, count)).items() if k != "t"}
        arrays = {name: _numbers(name, values) for name, values in signals.items()}
        for name, values in arrays.items():
            if name not in shapes:
                raise RecordingError(f"unknown signal `{name}`; known: {', '.join(shapes)}")
            if values.shape != shapes[name] or times.ndim > 1:
                raise RecordingError(f"`{name}` has shape {values.shape}, not {shapes[name]}")
        if contact is not None and (by_foot := self._contacts(contact, times)):
            arrays["contact"] = by_joint(by_foot, self._feet, count)
        self._core.feed(Batch(JointBlock.of(times, count, **arrays)))
        self._session.stage()

    def _contacts(self, given: Mapping[str, ArrayLike], times: Array) -> dict[str, Array]:
        if not isinstance(given, Mapping):
            raise RecordingError("`contact` must map each foot's name to its samples")
        if others := [name for name in given if name not in self._feet]:
            raise RecordingError(f"`contact`: {no_feet(others, self._feet)}")
        contacts = {foot: _numbers(foot, values) for foot, values in given.items()}
        for foot, values in contacts.items():
            if values.shape != times.shape:
                raise RecordingError(f"`{foot}` has shape {values.shape}, not {times.shape}")
        return contacts

    def feed_vibration(self, sensor: str, t: float, samples: ArrayLike) -> None:
        """Take (samples, axes) in m/s², of which the first is at `t`, ahead of their motion."""
        if sensor not in self._config.vibration:
            known = ", ".join(self._config.vibration) or "none"
            raise RecordingError(f"unknown sensor `{sensor}`; configured: {known}")
        values = _numbers("samples", samples).astype(np.float32)
        values = values[:, None] if values.ndim == 1 else values
        if values.ndim != 2 or not 1 <= values.shape[1] <= 3 or not np.isfinite(values).all():
            raise RecordingError("vibration must be finite, as (samples, one to three axes)")
        nothing = JointBlock.of(np.empty(0), len(self.joints))
        self._core.feed(Batch(nothing, (VibrationChunk(sensor, float(t), values),)))

    @contextmanager
    def baseline(self) -> Iterator[None]:
        """All that is fed within this block shows the healthy robot, and makes its baseline."""
        self._core.begin_baseline()
        self._half_made = True
        yield
        self._core.close_baseline()
        self._half_made = False

    def save(self) -> dict[str, Any]:
        """Evaluate and store all that was fed. Returns the status document."""
        if self._half_made:
            raise StateError("a baseline was begun and not finished, so nothing is stored")
        self._core.flush()
        return self._session.save()


def _numbers(name: str, values: ArrayLike) -> Array:
    try:
        return np.array(values, float)
    except (TypeError, ValueError) as error:
        raise RecordingError(f"`{name}` is not an array of numbers: {error}") from None


def read_status(config: _Path, state: _Path) -> dict[str, Any]:
    """The stored status document. Works while the daemon runs. Raises `TwinError`."""
    with Reader(Path(state), load_config(Path(config)).robot) as reader:
        return reader.status()


def read_condition(config: _Path, state: _Path, at: str = "now") -> dict[str, Array]:
    """`friction_shift`, `backlash` and `stiffness` by joint, for the simulator's `Spec.measured`.

    `at` is "now", "baseline" or a date. NaN is not measured. Raises `TwinError`.
    """
    found = condition(load_config(Path(config)), Path(state), parse_when(at))
    rows = [
        (own.shift.value, own.backlash, own.stiffness) if own else (np.nan,) * 3
        for own in map(found.joints.get, found.config.joints)
    ]
    return dict(zip(("friction_shift", "backlash", "stiffness"), np.array(rows).T, strict=True))
