"""Whether a chain's efforts balance its load: the URDF's at first, and later the baseline's.

Each joint's torque is fitted by least squares to

    τ = k·(gravity + inertia) + c·sgn v + β·v + Ia·a − δ·τ̇

The gain k is 1 for efforts in Nm, whatever wear or cold have done to friction.
"""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from twin_node.common.signals import Array, Mask, zeroed
from twin_node.core.agreement.moments import regress
from twin_node.core.dynamics.baseline import CORRELATION, Baseline
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.edits import scales_of
from twin_node.inputs.stream.steps import STEP
from twin_node.model.chains import Chain

MEMORY = {False: 120.0, True: 8.0}
"""Seconds of sliding that the fit remembers: against the URDF, and against a baseline."""

LEAST = 4.0
"""Seconds of sliding under which a joint is not judged."""

SURE = 4.0
"""Standard deviations by which a gain must be beyond its limit."""

LIKE_URDF = 0.5, 10.0
"""The gains that wrong masses can explain. A tool that the URDF lacks can outweigh its links."""

HEAVY = 0.15
"""Of the chain's largest load. Where gravity is less, an unlisted tool can reverse it."""

SHAPED = 0.5
"""Of the load that a fit finds in an effort: the most that it may leave unexplained."""

WEIGHTLESS = 0.15
"""Of the URDF's gravity: what may be left of it by a driver that compensates with its own model."""

LOAD_ERROR = 0.02
"""Of a joint's load: the least error that is assumed of a baseline's."""

GRAVITY, INERTIA, SIGN, SPEED, ACCELERATION, RATE, LOAD_SD, PAYLOAD = range(8)  # And torque last.
PULLS = 3  # The columns of an outside force, as in the joint model. They follow the payload's.
_OWN = [SIGN, SPEED, ACCELERATION, RATE]


@dataclass(frozen=True)
class Slope:
    """Of each joint; NaN where it has slid too little."""

    value: Array
    sd: Array

    def below(self, limit: float) -> Mask:
        return self.value + SURE * self.sd < limit

    def above(self, limit: float) -> Mask:
        return self.value - SURE * self.sd > limit


@dataclass(frozen=True)
class Balance:
    """What the fit says of each joint."""

    gain: Slope
    friction: Slope  # Nm, its mean.
    delay: Slope  # δ, s.
    noise: Array  # Nm, RMS, that the fit leaves.
    speed: Array  # The mean, of its size.
    load: Array  # Nm, RMS, by the model.
    load_sd: Array  # Of a baseline's, which is large in motion that it did not cover.
    heavy: Mask

    @property
    def shaped(self) -> Mask:
        """The heavy joints whose effort follows the model's load, if all the most loaded do."""
        follows = self.noise < SHAPED * abs(self.gain.value) * self.load
        credible = bool(follows[self.load > zeroed(self.load).max() / 2].all())
        return self.heavy & follows & credible


class TorqueBalance:
    """Of a chain whose links have masses."""

    def __init__(self, chain: Chain) -> None:
        self.chain, joints = chain, len(chain.joints)
        size = PAYLOAD + 2 * len(chain.body.payload_sd) + PULLS + 1
        self.moments: Array = np.zeros((joints, size, size))
        self.known: Mask = np.zeros(joints, bool)  # Where they are against a baseline.
        self.unjudged = 0  # Updates since it was last judged.
        settings = [
            (scales_of(j), j.peak_torque, j.config.effort_wraps_at, j.config.gravity_compensated)
            for j in chain.joints
        ]
        numbers = np.round([*chain.body.nominal, *chain.body.geometry], 5) + 0.0
        self.fingerprint = crc32(repr((size, settings, numbers.tolist())).encode())

    def gravity(self, position: Array) -> Array:
        """By the URDF."""
        body, still = self.chain.body, np.zeros_like(position)
        return np.asarray(body.regressor(position, still, still) @ body.nominal)

    def update(self, bins: Bins, baseline: Baseline | None) -> Mask:
        """Takes the robot's bins. Returns the joints of which they showed anything."""
        body, known = self.chain.body, baseline.known if baseline else np.zeros_like(self.known)
        self.moments[known != self.known] = 0
        self.known = known
        inputs, bins = bins.of(self.chain.inputs), bins.of(self.chain.columns)
        whole = np.isfinite(inputs.position + inputs.velocity + inputs.acceleration).all(axis=1)
        used = np.asarray(whole)[:, None] & (bins.direction != 0) & np.isfinite(bins.torque)
        rows = np.asarray(used.any(axis=1))
        if not rows.any():
            return np.zeros_like(known)
        inputs, bins, used = inputs[rows], bins[rows], used[rows]
        regressor = body.regressor(*inputs.kinematics)
        both = np.array([regressor, body.regressor(inputs.position, *[0 * inputs.position] * 2)])
        (load, gravity), torque, load_sd = both @ body.nominal, bins.torque, 0 * bins.velocity
        if baseline:
            load, gravity = np.where(known, both @ baseline.inertial, [load, gravity])
            torque = torque - known * baseline.parameters.offset
            covariance = baseline.covariance[: len(body.nominal), : len(body.nominal)]
            load_sd = np.sqrt(abs((regressor @ covariance * regressor).sum(axis=-1)))
        own = gravity, load - gravity, bins.direction, bins.velocity, bins.acceleration
        # A tool that presses on something is a payload without inertia.
        payload, pressing = both @ body.attachments * body.payload_sd
        pulls = np.ones_like(load), np.sin(bins.position), np.cos(bins.position)
        others = zeroed(bins.torque_rate), load_sd, payload, pressing, *pulls, zeroed(torque)
        memory, slid = np.where(known, MEMORY[True], MEMORY[False]), BIN * used.cumsum(axis=0)
        age = np.maximum(slid[-1] - slid - STEP, 0)  # Within a long step.
        table = (
            np.dstack([*own, *others]) * (used * np.exp(-age / memory / 2))[..., None]
        ).swapaxes(0, 1)
        kept = np.exp(-slid[-1] / memory)
        self.moments = kept[:, None, None] * self.moments + table.swapaxes(1, 2) @ table
        return np.asarray(used.any(axis=0))

    def fit(self) -> Balance:
        count = np.where(self._enough, self.moments[:, SIGN, SIGN], np.nan)
        moments = self._of([GRAVITY, INERTIA], *_OWN)
        slopes, covariance, left = regress(moments)
        variance = left / count
        covariance = CORRELATION * variance[:, None, None] * covariance
        delay = Slope(-slopes[:, 4], np.sqrt(covariance[:, 4, 4]))
        # The rest is fitted without δ, since a spring's τ̇ would take up viscous friction.
        slopes, covariance, left = regress(self._of([GRAVITY, INERTIA], *_OWN[:-1]))
        covariance = CORRELATION * (left / count)[:, None, None] * covariance
        mean = moments[:, 1, 1:3] / count[:, None]  # Of sgn v times itself, and times v.
        friction_variance = np.einsum("ja,jab,jb->j", mean, covariance[:, 1:3, 1:3], mean)
        gravity, load = np.sqrt([self.moments[:, GRAVITY, GRAVITY], moments[:, 0, 0]] / count)
        return Balance(
            gain=Slope(slopes[:, 0] + 0 * count, np.sqrt(covariance[:, 0, 0])),
            friction=Slope((mean * slopes[:, 1:3]).sum(axis=1), np.sqrt(abs(friction_variance))),
            delay=delay,
            noise=np.sqrt(variance),
            speed=mean[:, 1],
            load=load,
            load_sd=np.sqrt(self.moments[:, LOAD_SD, LOAD_SD] / count),
            heavy=gravity > HEAVY * zeroed(load).max(),
        )

    def weightless(self, fit: Balance) -> Mask:
        """The joints whose effort lacks gravity, rather than being small throughout.

        The heaviest joint decides, by whether its inertia or else its friction is still there.
        """
        count = np.where(self._enough, self.moments[:, SIGN, SIGN], np.nan)

        def slopes(*others: int) -> list[Slope]:
            values, covariance, left = regress(self._of(GRAVITY, INERTIA, *others))
            sd = np.sqrt(CORRELATION * (left / count) * np.einsum("jaa->aj", covariance))
            return [*map(Slope, values.T[:2], sd)]

        (gravity, with_rotor), (_, inertia) = slopes(SIGN, SPEED), slopes(*_OWN)
        weight = np.sqrt(self.moments[:, GRAVITY, GRAVITY] / count)
        rubs = fit.friction.value > abs(gravity.value) * weight
        there = (with_rotor.above(LIKE_URDF[0]) | rubs) & ~with_rotor.below(LIKE_URDF[0])
        there &= ~inertia.below(LIKE_URDF[0])
        lacks = (abs(gravity.value) < WEIGHTLESS) & (SURE * gravity.sd < WEIGHTLESS)
        lacks &= fit.heavy & there
        return np.asarray(lacks[zeroed(weight).argmax()] & ~gravity.above(LIKE_URDF[0]))

    def beside_payload(self, baseline: Baseline, fit: Balance) -> Array:
        """The moments of gravity, inertia, payload, pressing, pulls, and torque less the first two.

        Each joint's are in units of its noise, and without what its own terms explain.
        """
        joints = self.known & self._enough
        moments = self._of(*_OWN, GRAVITY, INERTIA, *range(PAYLOAD, self.moments.shape[1] - 1))
        noise = np.maximum(regress(moments)[2] / np.maximum(moments[:, 0, 0], 1), baseline.noise**2)
        noise = CORRELATION * (noise + (LOAD_ERROR * fit.load) ** 2)
        own, across, rest = moments[:, :4, :4], moments[:, :4, 4:], moments[:, 4:, 4:]
        rest = rest - across.swapaxes(1, 2) @ np.linalg.pinv(own, hermitian=True) @ across
        less = np.eye(rest.shape[1])
        less[-1, :2] = -1
        return np.where(joints[:, None, None], less @ rest @ less.T / noise[:, None, None], 0.0)

    @property
    def _enough(self) -> Mask:
        return np.asarray(BIN * self.moments[:, SIGN, SIGN] >= LEAST)

    def _of(self, *columns: int | list[int]) -> Array:
        """The moments of these columns, or sums of columns, and of the torque."""
        pick = np.zeros((len(columns) + 1, self.moments.shape[1]))
        for row, each in zip(pick, (*columns, -1), strict=True):
            row[each] = 1
        return np.asarray(pick @ self.moments @ pick.T)
