"""The temporal encoder itself on a batch of simulated joints, for use inside a training loop."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.resources import shipped
from twin_node.common.signals import Residuals
from twin_node.core.encoder import readout
from twin_node.core.encoder.resampling import smoothed
from twin_node.core.encoder.runtime import FEWEST_SAMPLES
from twin_node.core.encoder.summaries import AVERAGES, MEMORIES, remember, summarise
from twin_node.core.encoder.weights import read_network
from twin_node.core.encoder.windows import SETS_OFF, WINDOW, Windower, Windows
from twin_node.live.glide import TIME_CONSTANT
from twin_node.model.latent import SHIFTS
from twin_node.model.physics.arrays import Values, library, like
from twin_node.model.physics.friction import smooth_sign
from twin_node.sim import Actuator, Reading

AT_ONCE = 512
"""Windows that go through the trunk together, which bounds its memory at some 100 MB."""

SMOOTHING = 0.04
"""Seconds over which a link's acceleration is averaged for its load, much as the twin does."""


class BatchedEncoder:
    """Reads the latent off an `Actuator`'s sensors, in its library and on its device.

    It stands for twins whose model is exact: the actuator as new, and the links as you give them.
    `usual_speed` in rad/s and `usual_load` in Nm broadcast to the batch. Raises `TwinError`.
    """

    def __init__(self, actuator: Actuator, usual_speed: Values, usual_load: Values = 0.0) -> None:
        if not isinstance(actuator, Actuator):
            raise TwinError(
                "the encoder reads an `Actuator`; a MuJoCo robot has one as `.actuator`"
            )
        self._actuator, self._samples = actuator, round(WINDOW / actuator.dt)
        self._zero = zero = 0 * actuator.age
        if self._samples < FEWEST_SAMPLES:
            raise TwinError(f"the encoder needs 50 samples a second, not {1 / actuator.dt:.3g}")
        self._speed = self._spread("usual_speed", usual_speed)
        self._load = self._spread("usual_load", usual_load)
        if not ((self._speed > 0) & (self._speed + abs(self._load) < math.inf)).all():
            raise TwinError("a joint's usual speed must be positive, and its usual load finite")
        self._weights = {n: like(x, zero) for n, x in read_network(shipped("models")).items()}

        def zeros(*shape: int) -> Values:
            return like(np.zeros((math.prod(zero.shape), *shape)), zero)

        self._summaries = zeros(1 + len(MEMORIES), 2, AVERAGES)
        self._counts, self._goal = zeros(1 + len(MEMORIES)), zeros(2, len(SHIFTS))
        self._value, self._broken = self._goal + 0, zeros() > 0
        self._numbers = library(zero).cumsum(~self._broken, 0).reshape(zero.shape) - 1
        self._rows: list[tuple[Values, ...]] = []
        self._windower, self._taken, self._is_baseline = Windower(), 0, False
        self._units = actuator.units.friction.coulomb.reshape(-1) + 0  # Tells a unit from the next.

    def step(
        self,
        reading: Reading,
        link_inertia: Values,
        link_load: Values = 0.0,
        reference_position: Values = math.nan,
    ) -> tuple[Values, Values]:
        """Call after every step of the actuator, with the link's arguments that it was given.

        Returns the latent and its confidence, each of the batch's shape × 5.
        """
        given = {
            **{name: getattr(reading, name) for name in ("position", "velocity", "effort")},
            "link_inertia": link_inertia,
            "link_load": link_load,
            "reference_position": reference_position,
        }
        self._rows.append(tuple(self._spread(*each) for each in given.items()))
        if len(self._rows) == self._samples:
            self._take(self._windower.update(self._residuals(reading.temperature)))
        kept = math.exp(-self._actuator.dt / TIME_CONSTANT)
        self._value = self._goal + kept * (self._value - self._goal)
        latent, confidence = (self._value[:, k].reshape(*self._zero.shape, -1) for k in (0, 1))
        return latent, confidence

    @contextmanager
    def baseline(self) -> Iterator[None]:
        """The steps in this block show the joints as new. Only so are the gears' changes known."""
        self.reset()
        self._summaries[:], self._counts[:], self._is_baseline = 0, 0, True
        try:
            yield
        finally:
            self._is_baseline = False
            self.reset()

    def reset(self, env_ids: Values = None, *, forget: bool = True) -> None:
        """Call after the actuator's. Without `forget`, the twins keep what they knew.

        A unit that a population has drawn anew loses that and its baseline in any case.
        """
        rows = slice(None) if env_ids is None else self._actuator._make.indices(env_ids)
        joints = self._numbers[rows].reshape(-1)
        self._windower.forget(joints)
        self._broken[joints] = len(self._rows) > 0
        units = self._actuator.units.friction.coulomb.reshape(-1) + 0
        new, self._units = units != self._units, units
        self._value = self._value + 0  # The caller may still hold the old one.
        for chosen, times in ((new, slice(None)), (joints if forget else new, slice(1, None))):
            self._summaries[chosen, times], self._counts[chosen, times] = 0, 0
            self._goal[chosen], self._value[chosen] = 0, 0

    def _spread(self, name: str, values: Values) -> Values:
        xp, zero = library(self._zero), self._zero
        try:
            return xp.broadcast_to(like(values, zero), zero.shape) + 0
        except (ValueError, RuntimeError, TypeError):
            raise TwinError(f"`{name}` does not fit a batch of {tuple(zero.shape)}") from None

    def _residuals(self, temperature: Values) -> Residuals:
        xp, dt, units = library(self._zero), self._actuator.dt, self._actuator.units
        rows, self._rows = self._rows, []
        position, velocity, effort, link, outside, goal = map(xp.stack, zip(*rows, strict=True))
        if not ((link >= 0) & (link < math.inf)).all():
            raise TwinError("the encoder needs each link's real inertia, finite and not negative")
        sudden = (velocity - xp.concatenate([velocity[:1], velocity[:-1]])) / dt
        smooth = smoothed(xp.moveaxis(sudden, 0, -1), 2 * math.ceil(SMOOTHING / dt / 2))
        load, speed = outside + link * xp.moveaxis(smooth, -1, 0), self._speed
        direction = smooth_sign(velocity, SETS_OFF * speed)
        friction = units.friction_at(temperature).torque(velocity, load, direction)
        unit, passed = units.friction.torque(speed, self._load, 1.0), effort - friction
        columns = (
            position / speed,
            velocity / speed,
            friction / unit,
            load / unit,
            outside / unit,
            passed / unit,
            (passed - load - units.rotor_inertia * sudden) / unit,
            (goal - position) / speed,
            np.nan * position,
            position != position,
            xp.broadcast_to(units.rotor_inertia * speed / unit, position.shape),
            link * speed / unit,
        )
        t = dt * (self._taken + np.arange(len(rows)))
        self._taken += len(rows)
        return Residuals(t, *(column.reshape(len(t), -1) for column in columns))

    def _take(self, windows: Windows) -> None:
        xp, parts = library(self._zero), []
        for first in range(0, len(self._counts), AT_ONCE):
            own = Windows(*(each[first : first + AT_ONCE] for each in windows))
            parts.append(summarise(self._weights, own, np.nan * own.fine[:, 0, 0]))
        found = xp.concatenate(parts)
        taken = windows.informative & ~self._broken & xp.isfinite(found).all(-1).all(-1)
        self._windower.forget(self._broken)  # Or the next window would begin with the jump.
        self._broken[:], means, counts = False, self._summaries, self._counts
        if self._is_baseline:
            counts[taken, 0] += 1
            means[taken, 0] += (found[taken] - means[taken, 0]) / counts[taken, :1, None]
            return
        means[:, 1:], counts[:, 1:] = remember(means[:, 1:], counts[:, 1:], found, taken[:, None])
        reading = readout.read(self._weights, means, counts)[0]
        self._goal = xp.stack([reading.latent, reading.confidence], 1)
