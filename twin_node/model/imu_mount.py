"""Where an IMU sits on a floating base, or on a torso above it, and what it says of the base."""

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array
from twin_node.model.config import Config
from twin_node.model.urdf import Urdf, joint_of


class ImuMount:
    """Raises `ConfigError` if `imu.link` is no link of the robot."""

    def __init__(self, urdf: Urdf, config: Config) -> None:
        assert config.imu
        self._model = model = urdf.floating_model
        links = {f.name: f for f in model.frames if f.type == pinocchio.FrameType.BODY}
        links = {name: frame for name, frame in links.items() if joint_of(frame)}
        if not (frame := links.get(config.imu.link)):
            known = ", ".join(links)
            raise ConfigError(f"{urdf.origin}: imu.link: `{config.imu.link}` is not one of {known}")
        self._frame, self._scratch, names = frame, model.createData(), config.joint_names
        pinocchio.forwardKinematics(model, self._scratch, pinocchio.neutral(model))
        self._between = [  # From the base to the IMU: each joint, and its place if configured.
            (i, names.index(model.names[i]) if model.names[i] in names else None)
            for i in list(model.supports[joint_of(frame)])[2:]
        ]

    def to_base(self, t: Array, imu: Array, position: Array) -> Array:
        """Angular velocity and specific force at the base's origin, and in its frame.

        With p the IMU's place, u = ω × p + ṗ is its velocity beside the origin's, and the two
        accelerations differ by u̇ + ω × u.
        """
        t = t - t[0]
        rotation, place = self._placement(position)
        turning, force = (np.einsum("sab,sb->sa", rotation, part) for part in np.hsplit(imu, 2))
        spin = np.gradient(rotation, t, axis=0) @ rotation.swapaxes(1, 2)
        turning = turning - spin[:, [2, 0, 1], [1, 2, 0]]
        beside = np.cross(turning, place) + np.gradient(place, t, axis=0)
        force = force - np.gradient(beside, t, axis=0) - np.cross(turning, beside)
        return np.hstack([turning, force])

    def _placement(self, position: Array) -> tuple[Array, Array]:
        """The IMU's rotation and place in the base's frame, at each sample."""
        pose = np.tile(np.eye(4), (len(position), 1, 1))
        for i, j in self._between:
            pose = pose @ self._model.jointPlacements[i].homogeneous
            if j is not None:
                axis = np.ravel(self._scratch.joints[i].S)
                pose = pose @ _moved(axis, position[:, j])
        pose = pose @ self._frame.placement.homogeneous
        return pose[:, :3, :3], pose[:, :3, 3]


def _moved(axis: Array, position: Array) -> Array:
    """Rodrigues' formula, for a joint that slides along `axis[:3]` or turns about `axis[3:]`."""
    cross, slide = np.zeros((2, 4, 4))
    cross[:3, :3], slide[:3, 3] = pinocchio.skew(axis[3:]), axis[:3]
    q = position[:, None, None]
    return np.asarray(np.eye(4) + np.sin(q) * cross + (1 - np.cos(q)) * cross @ cross + q * slide)
