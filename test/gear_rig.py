"""A MuJoCo joint with known backlash and stiffness. It shares no code with the simulator."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from table_files import EPOCH, robot

from twin_node.common.signals import JointBlock
from twin_node.core.backlash import GearObserver
from twin_node.core.dynamics.motion import Differentiator
from twin_node.model.robot import describe_robot

ROTOR, COULOMB, VISCOUS = 1.0, 4.0, 6.0
CYCLE, SUBSTEPS = 0.002, 8

MODEL = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="{step}" integrator="implicitfast" gravity="0 0 -9.81"/>
  <worldbody>
    <body>
      <joint axis="0 1 0" armature="{rotor}" frictionloss="{coulomb}" damping="{viscous}"/>
      <inertial pos="0 0 0" mass="1" diaginertia="1e-4 1e-4 1e-4"/>
      <body>
        <joint axis="0 1 0" range="-{half} {half}" solreflimit="0.0005 1"
               solimplimit="0.99 0.99 0.001"/>
        <inertial pos="0 0 0" mass="1" diaginertia="0.01 0.01 0.01"/>
        <body>
          <joint axis="0 1 0" stiffness="{stiffness}" damping="{damping}"/>
          <inertial pos="0 0 -{lever}" mass="1" diaginertia="{link} {link} {link}"/>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
"""


@dataclass(frozen=True)
class Rig:
    """A pendulum on a geared motor, which sweeps about `centre` under PD control."""

    backlash: float = 3e-3
    stiffness: float = 2e4
    link: float = 2.0  # kg·m²
    weight: float = 0.0  # Nm of gravity, with the link level.
    drag: float = 0.0  # Nm of friction on the link's side.
    hysteresis: float = 0.0  # Nm of friction within the gear's spring.
    soft: float = 0.0  # rad of twist, each way, over which the gear has a third of its stiffness.
    centre: float = 0.0
    pace: float = 1.0
    shake: float = 0.0  # Nm of random torque added to the command.
    seconds: float = 24.0


@cache
def simulate(rig):
    """Exact (time, motor angle, motor speed, motor torque, link angle) at every control cycle."""
    import mujoco

    lever = rig.weight / 9.81 / 100
    xml = MODEL.format(
        step=CYCLE / SUBSTEPS,
        rotor=ROTOR,
        coulomb=COULOMB,
        viscous=VISCOUS,
        half=max(rig.backlash / 2, 1e-9),
        stiffness=rig.stiffness,
        damping=0.2 * np.sqrt(rig.stiffness * rig.link),
        lever=lever,
        link=rig.link - 100 * lever**2,
    ).replace(f'-{lever}" mass="1"', f'-{lever}" mass="100"')
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)

    t = np.arange(0, rig.seconds, CYCLE)
    phase = 2 * np.pi * rig.pace * t
    target = rig.centre + np.tanh(t) ** 2 * (0.5 * np.sin(0.4 * phase) + 0.2 * np.sin(0.17 * phase))
    speed = np.gradient(target, CYCLE)
    ahead = (ROTOR + rig.link) * np.gradient(speed, CYCLE) + rig.weight * np.sin(target)
    ahead += VISCOUS * speed + rig.shake * np.random.default_rng(0).standard_normal(len(t))
    data.qpos[0] = rig.centre
    q, v, force, rows = data.qpos, data.qvel, data.qfrc_applied, []
    slipped, give = 0.0, rig.hysteresis / rig.stiffness  # A second spring, behind a slider.
    for now, angle, rate, feed in zip(t, target, speed, ahead, strict=True):
        torque = feed + 3000 * (angle - q[0]) + 100 * (rate - v[0])
        rows.append((now, q[0], v[0], torque, q[0] + q[1] + q[2]))
        force[:] = -rig.drag * np.tanh((v[0] + v[1] + v[2]) / 0.02) if rig.drag else 0.0
        force[0] += torque
        force[2] += 2 / 3 * rig.stiffness * min(max(q[2], -rig.soft), rig.soft)
        slipped = min(max(slipped, q[2] - give), q[2] + give)
        force[2] -= rig.stiffness * (q[2] - slipped) if give else 0.0
        mujoco.mj_step(model, data, SUBSTEPS)
    return np.array(rows).T


def observe(rig, gear=None, *, output=None, every=1, day=0, modelled=True, error=0.05, **signals):
    """Feed a run, with a sensor's noise and a model that is off by `error`, to an observer.

    `output` turns the link's angle into its encoder's reading; `signals` likewise spoil others.
    """
    config, noise = robot(["joint"]), np.random.default_rng(day).standard_normal
    gear = gear or GearObserver(describe_robot(config).joints)
    t, position, velocity, torque, link = simulate(rig)[:, ::every]
    columns = {
        "position": position + 2e-6 * noise(len(t)),
        "velocity": velocity + 3e-4 * noise(len(t)),
        "effort": torque + 0.1 * noise(len(t)),
    }
    columns |= {name: spoil(columns[name]) for name, spoil in signals.items()}
    if output:
        columns["output_position"] = output(link + 1e-5 * noise(len(t)))
    block = JointBlock.of(
        EPOCH + 86_400 * day + t, 1, **{name: column[:, None] for name, column in columns.items()}
    )

    known = 1 + error if modelled else np.nan
    rotor, inertia = np.array([ROTOR / known]), np.array([rig.link * known])
    derive, rows = Differentiator(config).derive, round(0.5 / CYCLE / every)
    for start in range(0, len(block), rows):
        motion = derive(block[start : start + rows])
        load = inertia * motion.acceleration + known * rig.weight * np.sin(motion.position)
        friction = known * (COULOMB * np.sign(motion.velocity) + VISCOUS * motion.velocity)
        excess = motion.torque - load - rotor * motion.acceleration - friction
        gear.update(motion, load, excess, (rotor, inertia))
    return gear


def observe_arm(config, runs):
    """Feed an observer whole runs of an arm, beside its URDF and a textbook fit of its friction."""
    mechanism = describe_robot(config)
    gear, body = GearObserver(mechanism.joints), mechanism.chains[0].body
    for run in runs:
        motion = Differentiator(config).derive(run)
        q, v, a = motion.position, motion.velocity, motion.acceleration
        load = body.regressor(q, v, a) @ body.nominal
        excess, rotor = np.empty_like(load), np.empty(body.links)
        for j, torque in enumerate(motion.torque.T):
            way = np.sign(v[:, j])
            terms = np.column_stack([a[:, j], v[:, j], way, way * abs(load[:, j]), way * 0 + 1])
            fit = np.linalg.lstsq(terms, torque - load[:, j], rcond=None)[0]
            excess[:, j], rotor[j] = torque - load[:, j] - terms @ fit, fit[0]
        for rows in np.array_split(np.arange(len(run)), round(2 * np.ptp(run.t))):
            link = body.inertia(q[rows[-1]], body.nominal)
            gear.update(motion[rows], load[rows], excess[rows], (rotor, link))
    return gear
