"""A large tree is identified limb by limb, and the limbs together still make one robot."""

import numpy as np
import pinocchio
import yaml
from plant import EPOCH, Robot

from twin_node.common.signals import JointBlock
from twin_node.model.limb import Limb
from twin_node.model.robot import describe_robot

PARENTS = [-1, 0, 1, *range(2, 7), 2, *range(8, 12)]  # A waist of three joints, and two arms.
JOINTS = [f"j{i}" for i in range(len(PARENTS))]
AXES = "0 0 1", "0 1 0", "1 0 0"


def tree(scales):
    parts = ['<robot name="tree"><link name="l-1"/>']
    for i, (parent, scale) in enumerate(zip(PARENTS, scales, strict=True)):
        side, mass = (0 if i < 3 else 1 if i < 8 else -1), scale * (3 if i < 3 else 1)
        moments = " ".join(f'i{axis}="{0.004 * mass}"' for axis in ("xx", "yy", "zz"))
        parts.append(
            f'<joint name="j{i}" type="revolute"><parent link="l{parent}"/><child link="l{i}"/>'
            f'<origin xyz="0.02 {0.12 * side} 0.08"/><axis xyz="{AXES[i % 3]}"/>'
            '<limit lower="-2" upper="2" effort="120" velocity="5"/></joint>'
            f'<link name="l{i}"><inertial><origin xyz="0 {0.06 * side} 0.04"/>'
            f'<mass value="{mass}"/><inertia {moments} ixy="0" ixz="0" iyz="0"/></inertial></link>'
        )
    return "".join([*parts, "</robot>"])


def motion(t, rng):
    omega, phase = rng.uniform(0.8, 3, (2, 1, len(JOINTS))), rng.uniform(0, 6, (2, 1, len(JOINTS)))
    angle = omega * t[:, None] + phase
    return [(0.5 * omega**k * np.sin(angle + k * np.pi / 2)).sum(axis=0) for k in range(3)]


def torque(text, state):
    model = pinocchio.buildModelFromXML(text)
    data, order = model.createData(), [model.getJointId(name) - 1 for name in JOINTS]
    rows = np.stack(state, axis=1)[..., np.argsort(order)]
    return np.array([pinocchio.rnea(model, data, *row.copy()).copy() for row in rows])[:, order]


def test_the_exported_links_give_the_torque_of_a_new_motion(tmp_path):
    rng, robot = np.random.default_rng(0), Robot(tmp_path)
    declared, true = tree(np.ones(len(JOINTS))), tree(rng.uniform(1.0, 1.35, len(JOINTS)))
    (tmp_path / "tree.urdf").write_text(declared)
    joints = {name: {"gear_ratio": 50} for name in JOINTS}
    document = {"robot": "tree", "urdf": "tree.urdf", "joints": joints}
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    assert all(isinstance(chain.body, Limb) for chain in describe_robot(robot.config).chains)

    q, v, a = state = motion(t := np.arange(2000) / 100, rng)
    effort = torque(true, state) + 0.05 * a + np.sign(v) + 0.5 * v + rng.normal(0, 0.05, q.shape)
    block = JointBlock.of(EPOCH + t, len(JOINTS), position=q, velocity=v, effort=effort)
    robot.store(block, baseline=True)
    robot("export", "urdf", "--out", out := tmp_path / "out.urdf")

    state = motion(t[::10], rng)
    ours, bare = (
        np.sqrt(np.mean((torque(text, state) - torque(true, state)) ** 2, axis=0))
        for text in (out.read_text(), declared)
    )
    print(f"exported {ours.mean():.2f} Nm, bare URDF {bare.mean():.2f} Nm")
    assert ours.mean() < bare.mean() / 4
