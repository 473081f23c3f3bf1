"""What a policy sees of a joint: the same numbers in the environment and on a robot."""

import numpy as np
from numpy.typing import ArrayLike

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.model.latent import SCALES, SHIFTS

BANDWIDTH = 20.0
"""rad/s, of the drive's PD loop: as stiff as a cobot with 10 ms of delay can be, with margin."""

HISTORY_GAIN = 5.0
"""Brings the errors of a good policy, a fifth of friction / kp, to order one."""

DIRECTION_WIDTHS = np.array([[0.005], [0.005], [0.05]])
"""rad/s over which each previewed speed's sign is rounded. The last spans a Stribeck hump."""

USUAL_ACCELERATION, USUAL_LOAD, USUAL_SAG = 2.0, 4.0, 0.01
"""rad/s², units of friction and rad: they bring these three to order one."""

USUAL_SPEED = 0.3
"""rad/s at which the environment takes the latent: a typical speed of its moves."""

LIMIT = 10.0
"""Of every entry, so that a collision does not take a network far from what it has seen."""


class Observer:
    """Turns the signals of some joints into one observation each, and keeps their history.

    `friction` is each joint's dry friction when new, in Nm, and `kp` its position gain in Nm/rad.
    Errors and torques are scaled by them, so one policy serves joints of any size. `usual_speed`
    is the median sliding speed of its baseline in rad/s, to which a latent's backlash is relative.
    Raises `TwinError` unless all are positive, and one number or one for each entry of `kp`.
    """

    PERIOD = 0.02
    """Seconds between calls, and between a policy's actions."""

    FULL_ACTION = 8.0
    """Units of friction at an action of 1: a worn joint's drag at full speed."""

    PREVIEW = (0.01, 0.04, 0.02)
    """Seconds ahead at which the reference's velocity is wanted."""

    HISTORY = 8
    """Steps whose position error, velocity error and action come first, the newest leading."""

    SIGNED = 3 * HISTORY + 7
    """So many leading entries change sign when the motion is mirrored."""

    SIZE = SIGNED + 1 + len(SHIFTS)

    def __init__(
        self, friction: ArrayLike, kp: ArrayLike, usual_speed: ArrayLike = USUAL_SPEED
    ) -> None:
        given = {"friction": friction, "kp": kp, "usual_speed": usual_speed}
        sizes = {name: _checked(name, each, (np.size(kp),)) for name, each in given.items()}
        for name, size in sizes.items():
            if np.any(size <= 0):
                raise TwinError(f"`{name}` must be positive, not {size.min()}")
        self._friction, self._pace = sizes["friction"], sizes["usual_speed"] / USUAL_SPEED
        self._sag = self._friction / sizes["kp"]  # How far friction alone makes the joint lag.
        self._history = np.zeros((np.size(kp), 3 * self.HISTORY))

    def __call__(
        self,
        *,
        position_error: ArrayLike,
        velocity_error: ArrayLike,
        action: ArrayLike,
        preview: ArrayLike,
        acceleration: ArrayLike,
        feedforward: ArrayLike,
        latent: ArrayLike = 0.0,
    ) -> Array:
        """(joints, `SIZE`). Raises `TwinError` for a signal of the wrong shape, or not finite.

        The errors are the reference less the motor's reading, and `action` is the last one.
        `preview` is (3, joints), `acceleration` the reference's, `feedforward` the controller's
        inverse dynamics in Nm, and `latent` is (joints, 5).
        """
        row = self._sag.shape
        newest = (
            _checked("position_error", position_error, row) * HISTORY_GAIN / self._sag,
            _checked("velocity_error", velocity_error, row) * HISTORY_GAIN / self._sag / BANDWIDTH,
            _checked("action", action, row) * self.FULL_ACTION,
        )
        speeds = _checked("preview", preview, (len(self.PREVIEW), *row))
        load = _checked("feedforward", feedforward, row) / self._friction
        context = (
            *np.tanh(speeds / DIRECTION_WIDTHS),
            speeds[0],
            _checked("acceleration", acceleration, row) / USUAL_ACCELERATION,
            load / USUAL_LOAD,
            np.tanh(USUAL_LOAD * load),  # Which flank of the gear carries it.
            np.log(self._sag / USUAL_SAG),
        )
        shifts = _checked("latent", latent, (*row, len(SHIFTS)))
        backlash = np.arcsinh(self._pace * np.sinh(SCALES[-1] * shifts[:, -1])) / SCALES[-1]
        self._history = np.column_stack([*newest, self._history[:, :-3]])
        seen = np.column_stack([self._history, *context, shifts[:, :-1], backlash])
        return np.clip(seen, -LIMIT, LIMIT).astype(np.float32)

    def torque(self, action: ArrayLike) -> Array:
        """The Nm that each joint's action adds to the controller's command."""
        share = np.clip(_checked("action", action, self._sag.shape), -1, 1)
        return share * self.FULL_ACTION * self._friction


def _checked(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = np.asarray(values, float)
    if array.shape not in ((), shape):
        raise TwinError(f"`{name}` has shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise TwinError(f"`{name}` is not finite")
    return np.broadcast_to(array, shape)
