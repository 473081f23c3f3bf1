"""Averages motion over short bins, which is what the estimator learns from.

Averaging takes out sensor noise and ringing, and makes the cost independent of the sample rate.
Torque, velocity and acceleration all pass through one triangular kernel, so that the equation of
motion still holds between them. The faster the robot moves, the narrower that kernel is.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from twin_node.common.signals import Array, Indices, Mask, Motion, Rows, is_sent, joined
from twin_node.core.dynamics.integral import Averager
from twin_node.inputs.stream.steps import step_edges

BIN = 0.05
"""Seconds between bins, and the kernel's greatest half-width: two periods of an arm's ringing."""

COARSEST = 0.15
"""Seconds between samples, beyond which they say too little about the motion between them."""

PHASE, FEWEST_SAMPLES = 0.25, 4
"""The half-width spans this many radians of the quickest joint's motion, but so many samples."""

MOST_PHASE = 0.4
"""Radians beyond which fewer samples must do, down to one, as for a gait logged at 50 Hz."""

NARROWEST = 0.016
"""Seconds under which a rotor's flight across its backlash would no longer average out, and the
rigid model would take it for the link's acceleration."""

TEMPO_TIME = 5.0
"""Seconds over which that joint's frequency is averaged."""

FOR_LEGS = 0.034
"""Seconds of half-width and sampling period together, under which a leg's rattle across its
backlash reads as friction."""

ROOM = 0.025
"""Seconds by which a kernel must be shorter than half a swing, or few would fit: a knee turns back
halfway."""

OVERLAP = 0.006
"""Seconds that a kernel's tail may reach into stance, whose estimate is that much too long."""

SHARED = "t", "base"
"""The fields of `Bins` that have no column for each joint."""

_TRIANGLE, _SLOPE = np.array([1, 5, 5, 1]) / 12, np.array([-1, -1, 1, 1]) / 2  # Of four quarters.
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Bins(Rows):
    """Weighted means, one within each `BIN` seconds that end at `t`."""

    position: Array
    velocity: Array
    acceleration: Array
    direction: Array  # ±1 where the joint slid one way throughout, else 0.
    torque: Array
    torque_rate: Array
    following_error: Array  # Reference less measured position.
    temperature: Array  # Measured.
    observed: Array  # The housing's temperature, from the thermal observer.
    stance: Mask  # Where the ground's force may have acted on the joint. It has no direction there.
    voltage: Array  # Across a servo's winding; zero with its torque off, and NaN in other joints.
    voltage_rate: Array
    powered_velocity: Array  # Zero with the torque off, when no back-EMF acts.
    winding_rise: Array  # K of a servo's winding above its housing.
    base: Array  # (bins, 9), as a `LoadModel` takes it.

    def of(self, columns: list[int]) -> "Bins":
        """Some of the joints. They may share arrays with these."""
        if columns == list(range(self.torque.shape[1])):
            return self
        own = {name: part[:, columns] for name, part in vars(self).items() if name not in SHARED}
        return replace(self, **own)

    @property
    def unpowered(self) -> Mask:
        """Where a servo moved with its torque off."""
        return np.asarray(abs(self.powered_velocity) < abs(self.velocity) / 2)

    @property
    def kinematics(self) -> tuple[Array, Array, Array, Array]:
        """The arguments of a `LoadModel`'s regressor."""
        return self.position, self.velocity, self.acceleration, self.base


class Binner:
    """Cuts consecutive blocks of motion into bins on the data's own clock."""

    def __init__(self, rest_speed: Array, supply: Array | float = np.nan) -> None:
        """`supply` is the voltage of the servos that are not fed from the bus."""
        self._rest_speed, self._supply = rest_speed, supply
        self._tail: Motion | None = None
        self._next = 0
        self._squares = np.zeros((2, len(rest_speed)))  # Of acceleration and velocity, of late.
        self._swings = np.zeros((2, len(rest_speed)))  # Their seconds and their number, likewise.

    def add(self, motion: Motion) -> Bins:
        """The bins that this block completes, without what the thermal observer has to add."""
        edges, servos = step_edges(motion.t), is_sent(motion.pwm)
        widths = self._widths(motion, edges, servos)
        completed = (motion.t[edges[1:] - 1] / BIN - 0.5).astype(int)  # Slots, by each step's end.
        if self._tail is not None and motion.dt[0] > 0:
            rows, servos = _EndToEnd(self._tail, motion), servos or is_sent(self._tail.pwm)
        else:
            rows, self._next = _EndToEnd(motion), int(np.ceil(motion.t[0] / BIN + 1))
        last = max(int(completed[-1]), self._next)
        slots, self._next = np.arange(self._next, last), last
        self._tail = rows.since(max(int(rows.t.searchsorted((last - 0.5) * BIN)) - 1, 0))

        # A narrow kernel wanders within its bin, lest it meet a gait at the same few phases.
        width, t = widths[completed.searchsorted(slots, "right")], rows.t - rows.t[0]
        wander = (slots % 10_000 * _GOLDEN % 1 - 0.5) * (BIN - width)
        centres = (slots + 0.5) * BIN - rows.t[0] + wander
        starts = centres + width / 2 * np.arange(-2, 2)[:, None]
        averager = Averager(t, starts.ravel(), (starts + width / 2).ravel())

        def filtered(values: Array) -> tuple[Array, Array]:
            """The signal and its rate of change."""
            quarters = averager(values).T.reshape(values.shape[1], 4, len(slots))
            return (_TRIANGLE @ quarters).T, (_SLOPE @ quarters / width).T

        measured, sliding = self._velocity(rows, servos)
        (velocity, acceleration), direction = filtered(measured), filtered(sliding)[0]
        torque, torque_rate = filtered(rows.torque)
        stance, missing = _in_stance(rows, centres, width), np.full_like(velocity, np.nan)
        error = temperature = voltage = voltage_rate = powered_velocity = missing
        if rows.has("reference_position"):
            error = filtered(rows.reference_position - rows.position)[0]
        if rows.has("temperature"):
            temperature = filtered(rows.temperature)[0]
        if servos:
            voltage, voltage_rate = filtered(winding_voltage(rows, self._supply))
            powered_velocity = filtered(measured * (rows.enabled != 0))[0]
        base = np.full((len(slots), 9), np.nan)
        if rows.has("base"):
            base[:, :6], turning = filtered(rows.base)
            base[:, 6:] = turning[:, :3]
        return Bins(
            t=(slots + 1) * BIN,
            position=filtered(rows.position)[0],
            velocity=velocity,
            acceleration=acceleration,
            direction=np.where((abs(direction) > 0.95) & ~stance, np.sign(direction), 0.0),
            torque=torque,
            torque_rate=torque_rate,
            following_error=error,
            temperature=temperature,
            observed=missing,
            stance=stance,
            voltage=voltage,
            voltage_rate=voltage_rate,
            powered_velocity=powered_velocity,
            winding_rise=np.zeros_like(missing),
            base=base,
        )

    def _velocity(self, rows: "_EndToEnd", servos: bool) -> tuple[Array, Array]:
        """The best that there is, and its direction; NaN where samples are too far apart."""
        velocity, derived = rows.velocity, rows.derived
        sliding = np.sign(velocity) * (abs(velocity) > self._rest_speed)
        if servos:  # A servo's own velocity is filtered, and its lag would shift the back-EMF.
            derived = derived | np.isfinite(rows.pwm)
        if len(rows.t) > 1 and derived.any():  # A bin can afford a central difference.
            central = np.gradient(rows.position, rows.t - rows.t[0], axis=0)
            velocity = np.where(derived, central, velocity) + 0 * sliding
        if (apart := rows.dt > COARSEST).any():
            velocity, sliding = (np.where(apart[:, None], np.nan, x) for x in (velocity, sliding))
        return velocity, sliding

    def _widths(self, motion: Motion, edges: Indices, servos: bool) -> Array:
        """The kernel's half-width for each step."""
        seconds = np.add.reduceat(motion.dt, edges[:-1])
        frequency = self._frequencies(motion, edges, seconds)
        swing = self._swing(motion)
        fitting = max((swing / 2 - ROOM) / 2, NARROWEST)
        if servos:  # A servo's coarse position is differenced twice.
            return np.full(len(seconds), min(fitting, BIN) if swing else BIN)
        period = seconds / (edges[1:] - edges[:-1])
        least = np.minimum(FEWEST_SAMPLES * period, np.maximum(MOST_PHASE / frequency, period))
        least = np.maximum(least, np.minimum(fitting, FOR_LEGS - period))
        return np.asarray(np.maximum(PHASE / frequency, least).clip(NARROWEST, BIN))

    def _frequencies(self, motion: Motion, edges: Indices, seconds: Array) -> Array:
        """The quickest joint's in rad/s, as of each step's end."""
        sums = [
            np.add.reduceat(np.fmax(each * each, 0) * motion.dt[:, None], edges[:-1])
            for each in (motion.acceleration, motion.velocity)
        ]
        squares = np.array(sums).swapaxes(0, 1)
        for new, span in zip(squares, seconds.tolist(), strict=True):
            new[:] = self._squares + (new - span * self._squares) / max(TEMPO_TIME, span)
            self._squares = new
        floor = (10 * self._rest_speed) ** 2  # Or a joint that only trembles would set the pace.
        quickest = np.sqrt(squares[:, 0] / (squares[:, 1] + floor)).max(axis=1)
        return np.asarray(np.maximum(quickest, 1e-9))

    def _swing(self, motion: Motion) -> float:
        """Seconds for which a leg is in the air; zero unless the robot walks."""
        if not (motion.stance.any() or self._swings.any()):
            return 0.0
        lifted = (motion.stance[:-1] & ~motion.stance[1:]).sum(axis=0)
        kept = np.exp(-motion.dt.sum() / TEMPO_TIME)
        self._swings = kept * self._swings + [motion.dt @ ~motion.stance, lifted]
        seconds, count = self._swings[:, self._swings[1] >= 1]
        return float(np.median(seconds / count)) if len(count) else 0.0


class _EndToEnd:
    """Consecutive blocks as one `Motion`. Only the signals that are asked for are joined."""

    def __init__(self, *blocks: Motion) -> None:
        self._blocks = blocks

    def __getattr__(self, signal: str) -> Any:
        whole = vars(self)[signal] = joined([getattr(each, signal) for each in self._blocks])
        return whole

    def has(self, signal: str) -> bool:
        return any(is_sent(getattr(each, signal)) for each in self._blocks)

    def since(self, row: int) -> Motion:
        *earlier, last = self._blocks
        before = sum(map(len, earlier))
        return last[row - before :] if row >= before else Motion.join(self._blocks)[row:]


def winding_voltage(motion: Motion | _EndToEnd, supply: Array | float) -> Array:
    """The mean over a period of the PWM. A joint without a `supply` is fed from the bus."""
    fed = np.where(np.isnan(supply), motion.bus_voltage[:, None], supply)
    return np.asarray(motion.pwm * (motion.enabled != 0) * np.where(fed > 0, fed, np.nan))


def _in_stance(motion: _EndToEnd, centres: Array, width: Array) -> Mask:
    """Whether a sample within reach of each centre was."""
    if not motion.stance.any():
        return np.zeros((len(centres), motion.stance.shape[1]), bool, order="F")
    reach = width + np.median(motion.dt) - OVERLAP
    first, last = np.searchsorted(motion.t - motion.t[0], [centres - reach, centres + reach])
    counts = np.pad(motion.stance.cumsum(axis=0), ((1, 0), (0, 0)))
    return np.asarray(counts[last] > counts[first])
