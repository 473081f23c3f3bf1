"""From an IMU's samples to the motion of the base, while they are those of an IMU."""

import numpy as np

from twin_node.common.signals import Array, Finding, JointBlock
from twin_node.core.health.debouncer import Debouncer
from twin_node.model.config import Config
from twin_node.model.imu_mount import ImuMount
from twin_node.model.urdf import Urdf

LIKE_GRAVITY = 0.5, 1.5
"""Of gravity: the mean specific force over half a second of any gait. An accelerometer that reads
in g, or has gravity taken out, is far below."""

UPRIGHT = 0.5
"""The cosine of the tilt beyond which a base is not walking, or its IMU is not as the URDF says."""

FASTEST = 8.0
"""rad/s, RMS, at which a walking base turns. A gyro that reads in degrees is far above."""

HOLD, RELEASE = 10.0, 5.0
"""Seconds for which a fault must last to be alerted, as a jump or a fall does not; and be gone."""

_FAULTS = {
    "imu_missing": "No IMU samples come. Check `imu.topic`, or the recording's `imu.*` columns.",
    "imu_implausible": (
        "The IMU is frozen, or does not show a base that is upright. Unless the robot has fallen, "
        "check that it reads rad/s and m/s² with gravity left in, and that `imu.link` is turned "
        "as the sensor is."
    ),
    "imu_mismatch": (
        "The legs' torques are better explained without the IMU. Check that its stamps are on the "
        "joints' clock to within some 20 ms, and that `imu.link` is turned as the sensor is."
    ),
}
_COST = " No friction is learned meanwhile. To do without an IMU, remove `imu`."


class BaseMotion:
    def __init__(self, config: Config) -> None:
        self._mount, self._up = None, np.zeros(3)
        if config.imu:
            urdf = Urdf.of(config)
            self._mount, self._up = ImuMount(urdf, config), -np.array(urdf.gravity(config))
        self._faults = Debouncer(len(_FAULTS), HOLD, RELEASE)

    @property
    def measured(self) -> bool:
        """Whether there should be an IMU."""
        return self._mount is not None

    def update(self, block: JointBlock, misleads: bool) -> Array:
        """As `Motion.base`. If it `misleads`, it is given all the same, to be tried further."""
        base = np.full_like(block.imu, np.nan)
        if not self._mount or len(block) < 2:
            return base
        found = self._mount.to_base(block.t, block.imu, block.position)
        there = found[np.isfinite(found).all(axis=1)]
        plausible = bool(len(there)) and self._plausible(there, block.imu)
        faults = np.array([not len(there), len(there) and not plausible, misleads], bool)
        self._faults.update(faults, ~faults, float(np.ptp(block.t)))
        return found if plausible else base

    def findings(self) -> list[Finding]:
        raised = zip(_FAULTS.items(), self._faults.set, strict=True)
        return [Finding("data", kind, "warning", text + _COST) for (kind, text), up in raised if up]

    def _plausible(self, base: Array, imu: Array) -> bool:
        force, gravity = base[:, 3:].mean(axis=0), np.linalg.norm(self._up)
        size = np.linalg.norm(force)
        upright = force @ self._up > UPRIGHT * size * gravity
        calm = np.mean(base[:, :3] ** 2) * 3 < FASTEST**2
        alive = (abs(np.diff(imu[np.isfinite(imu).all(axis=1)], axis=0)) > 0).any()
        return bool(
            alive and upright and calm and LIKE_GRAVITY[0] < size / gravity < LIKE_GRAVITY[1]
        )
