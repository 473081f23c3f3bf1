"""A humanoid of 30 joints, or more with fingers, whose torques are known exactly.

On its feet, the base sways and the legs take turns to carry it. The forces on the feet are scripted
and need not balance: only what they do to the legs' joints matters.
"""

import numpy as np
import pinocchio
from plant import DAY, EPOCH

from twin_node.common.signals import JointBlock
from twin_node.model.config import parse_config

_LINK = """<link name="{0}_link"><inertial><origin xyz="0.01 0 {4}"/><mass value="{5}"/>
<inertia ixx="{6}" iyy="{6}" izz="{7}" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="{0}" type="revolute"><parent link="{1}_link"/><child link="{0}_link"/>
<origin xyz="{2}"/><axis xyz="{3}"/><limit lower="-3" upper="3" effort="200" velocity="10"/></joint>
"""
_FIXED = """<link name="{0}"/><joint name="{0}_mount" type="fixed"><parent link="{1}_link"/>
<child link="{0}"/><origin xyz="{2}" rpy="{3}"/></joint>"""
_AXES = {"x": "1 0 0", "y": "0 1 0", "z": "0 0 1"}
FEET, STRIDE = ("left_foot", "right_foot"), 1.1


def urdf(fingers=0):
    """With so many fingers on each hand, of three joints each."""
    pelvis = '<mass value="6"/><inertia ixx=".1" iyy=".1" izz=".1" ixy="0" ixz="0" iyz="0"/>'
    parts = [f'<link name="pelvis_link"><inertial>{pelvis}</inertial></link>']

    def limb(name, parent, origin, axes, length, mass):
        for i, axis in enumerate(axes):
            own = mass / (1 + i / 2)
            sizes = length / 2, own, own * length**2 / 6, own * length**2 / 12
            parts.append(_LINK.format(f"{name}{i}", parent, origin, _AXES[axis], *sizes))
            parent, origin = f"{name}{i}", f"0 0 {length}"
        return parent

    chest = limb("waist", "pelvis", "0 0 0.1", "zy", 0.2, 6.0)
    limb("neck", chest, "0 0 0.25", "zy", 0.08, 1.0)
    parts.append(_FIXED.format("imu_link", chest, "0.05 0.02 0.1", "3.1416 0.3 1"))
    for side, y in (("left", 1), ("right", -1)):
        wrist = limb(f"{side}_arm", chest, f"0 {0.2 * y} 0.2", "yxzyzxy", -0.09, 1.5)
        for i in range(fingers):
            limb(f"{side}_finger{i}_", wrist, f"{0.02 * i} 0 -0.09", "xxx", -0.03, 0.05)
        ankle = limb(f"{side}_leg", "pelvis", f"0 {0.1 * y} -0.05", "zxyyyx", -0.14, 3.0)
        parts.append(_FIXED.format(f"{side}_foot", ankle, "0.03 0 -0.1", "0 0 0"))
    return f'<robot name="humanoid">{"".join(parts)}</robot>'


class Humanoid:
    """Bolted down by its pelvis, unless `walking`. Its links are not quite as the URDF says."""

    def __init__(self, folder, fingers=0, walking=False):
        (path := folder / "humanoid.urdf").write_text(urdf(fingers))
        base = [pinocchio.JointModelFreeFlyer()] if walking else []
        self.model, self.walking = pinocchio.buildModelFromUrdf(str(path), *base), walking
        self.joints = list(self.model.names)[1 + walking :]
        for link, error in zip(self.model.inertias, np.cos(np.arange(99)), strict=False):
            link.mass *= 1 + 0.1 * error
        self.coulomb = np.array([0.05 if "finger" in name else 1.5 for name in self.joints])
        self.document = {
            "robot": "humanoid",
            "urdf": str(path),
            "joints": {name: {"gear_ratio": 50, "max_correction": 2.0} for name in self.joints},
        }
        if walking:
            legs = {"floating_base": True, "imu": {"link": "imu_link"}, "feet": list(FEET)}
            self.document |= legs

    def config(self, **keys):
        return parse_config(self.document | keys)

    def shifts(self, **worn):
        return np.array([worn.get(name, 0.0) for name in self.joints])

    def work(self, day, seconds, shift=0.0, rate=100):
        """Each day has a motion of its own."""
        model, count, rng = self.model, len(self.joints), np.random.default_rng(day)
        t, data = np.arange(round(seconds * rate)) / rate, model.createData()
        rates, phases = rng.uniform([[0.8], [2.5]], [[1.6], [4.0]], (2, 2, model.nv))
        angle, size = rates * t[:, None, None] + 9 * phases, np.array([[0.4], [0.15]])
        waves = np.sin(angle), rates * np.cos(angle), -(rates**2) * np.sin(angle)
        q, v, a = ((size * wave).sum(axis=1) for wave in waves)
        load, imu, pose = np.empty_like(v), np.full((len(t), 6), np.nan), pinocchio.neutral(model)
        pressed = np.maximum(np.sin(2 * np.pi * t[:, None] / STRIDE + [0, np.pi]) + 0.1, 0) ** 0.5
        if self.walking:  # The base's velocity is in its own frame, so its pose is integrated.
            v[:, :6], a[:, :6] = 0.4 * v[:, :6], 0.4 * a[:, :6]
        for i in range(len(t)):
            pose[-count:] = q[i, -count:]
            load[i] = pinocchio.rnea(model, data, pose, v[i], a[i])
            if self.walking:
                load[i] -= self._ground(data, pose, pressed[i])
                imu[i] = self._imu(data, pose, v[i], a[i]) + rng.normal(0, 0.005, 6)
                pose = pinocchio.integrate(model, pose, v[i] / rate)
        q, v, a, load = (each[:, -count:] for each in (q, v, a, load))
        drive = 0.05 * a + (1 + shift) * (np.tanh(v / 0.005) + 0.6 * v)
        effort = load + self.coulomb * (drive + rng.normal(0, 0.04, v.shape))
        signals = {"position": q, "velocity": v, "effort": effort, "imu": imu}
        return JointBlock.of(EPOCH + day * DAY + t, count, **signals)

    def _ground(self, data, pose, pressed):
        world, model = pinocchio.LOCAL_WORLD_ALIGNED, self.model
        jacobians = (
            pinocchio.computeFrameJacobian(model, data, pose, model.getFrameId(foot), world)
            for foot in FEET
        )
        return pressed @ [[40, 20, 450, 5, -15, 2] @ each for each in jacobians]

    def _imu(self, data, pose, v, a):
        model, frame = self.model, self.model.getFrameId("imu_link")
        pinocchio.forwardKinematics(model, data, pose, v, a)
        weight = pinocchio.updateFramePlacement(model, data, frame).rotation.T @ [0, 0, 9.81]
        force = pinocchio.getFrameClassicalAcceleration(model, data, frame).linear + weight
        return np.r_[pinocchio.getFrameVelocity(model, data, frame).angular, force]
