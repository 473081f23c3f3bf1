"""A differential wrist in MuJoCo, whose two motors are tendons with friction of their own.

It shares no code with the twin. The URDF's tags say the same as the tendons, in ROS 1's terms.
"""

import mujoco
import numpy as np
from plant import DAY, EPOCH

from twin_node.common.signals import JointBlock

JOINTS = ("arm", "pitch", "roll")
TURNS = np.array([[1.0, 0, 0], [0, 1, 1], [0, 1, -1]])  # Of each motor's tendon, by each joint.
COULOMB, VISCOUS, ROTOR = np.array([[3.0, 1.0, 1.5], [2.0, 0.5, 0.4], [0.3, 0.05, 0.05]])
CYCLE, EVERY = 0.002, 5

_PART = """<link name="{0}_link"><inertial><origin xyz="{3}"/><mass value="{4}"/>
<inertia ixx="0.01" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="{0}" type="revolute"><parent link="{1}"/><child link="{0}_link"/>
<origin xyz="{5}"/><axis xyz="{2}"/><limit lower="-3" upper="3" effort="60" velocity="4"/></joint>
"""
_ACTUATOR = """<actuator name="{}"><role>actuator{}</role>
<mechanicalReduction>50</mechanicalReduction></actuator>"""
LINKS = (
    '<link name="base"/>'
    + _PART.format("arm", "base", "0 1 0", "0.15 0 0", 2, "0 0 0")
    + _PART.format("pitch", "arm_link", "0 1 0", "0.03 0 0", 0.5, "0.3 0 0")
    + _PART.format("roll", "pitch_link", "1 0 0", "0.1 0.05 0", 1.5, "0.05 0 0")
)
TAGS = f"""<transmission name="wrist"><type>transmission_interface/DifferentialTransmission</type>
{_ACTUATOR.format("left", 1)}{_ACTUATOR.format("right", 2)}
<joint name="pitch"><role>joint1</role></joint><joint name="roll"><role>joint2</role></joint>
</transmission>"""


def document(folder, tags=TAGS, own=None, **keys):
    """A configuration, with its URDF written."""
    (urdf := folder / "wrist.urdf").write_text(f'<robot name="wrist">{LINKS}{tags}</robot>')
    joints = {name: {"max_correction": 3.0} | (own or {}).get(name, {}) for name in JOINTS}
    return {"robot": "wrist", "urdf": str(urdf), "joints": joints} | keys


def model(shift=(0, 0, 0)):
    spec = mujoco.MjSpec.from_string(f'<robot name="wrist">{LINKS}</robot>')
    spec.option.timestep, spec.option.noslip_iterations = CYCLE, 3
    for m, worn in enumerate(1 + np.array(shift)):
        tendon = spec.add_tendon(name=str(m), frictionloss=worn * COULOMB[m], armature=ROTOR[m])
        tendon.damping = worn * VISCOUS[m] * np.eye(1, np.size(tendon.damping)).squeeze()
        for j in np.flatnonzero(TURNS[m]):
            tendon.wrap_joint(JOINTS[j], TURNS[m, j])
        spec.add_actuator(target=str(m), trntype=mujoco.mjtTrn.mjTRN_TENDON)
    return spec.compile()


def work(day, seconds, shift=(0, 0, 0), correct=None):
    """The joints' samples under PD control of each motor, and the motors' own torques.

    `correct` takes the time, state and reference, and gives torques to add at the joints.
    """
    data = mujoco.MjData(plant := model(shift))
    t = np.arange(round(seconds / CYCLE)) * CYCLE
    rates, size = np.array([[0.7, 1.1, 0.8], [1.9, 2.3, 2.9]]), np.array([[0.7], [0.2]])
    angle = rates * t[:, None, None]
    goal, pace = (size * np.sin(angle)).sum(axis=1), (size * rates * np.cos(angle)).sum(axis=1)
    wanted, rows = (goal + 0.04 * pace) @ TURNS.T, np.empty((len(t), 4, 3))
    data.qvel = pace[0]
    for i, row in enumerate(rows):
        mujoco.mj_step1(plant, data)
        data.ctrl = [400, 60, 60] * (wanted[i] - data.ten_length - 0.04 * data.ten_velocity)
        if correct:
            data.qfrc_applied = correct(t[i], data.qpos, data.qvel, goal[i], pace[i])
        row[:2] = data.qpos, data.qvel
        mujoco.mj_step2(plant, data)
        row[2:] = data.qfrc_actuator, data.ctrl
    position, velocity, effort, motors = rows[::EVERY].swapaxes(0, 1)
    noise = np.random.default_rng(day).normal(0, 0.03, effort.shape)
    signals = {"position": position, "velocity": velocity, "effort": effort + noise}
    signals |= {"reference_position": goal[::EVERY], "reference_velocity": pace[::EVERY]}
    return JointBlock.of(EPOCH + day * DAY + t[::EVERY], 3, **signals), motors + noise
