"""Ages a MuJoCo arm: the simulator owns the rotors and gears, and MuJoCo the links.

python examples/age_mujoco.py
"""

import argparse

import mujoco
import numpy as np

from twin_node.sim import PHASES, STRAIN_WAVE, Actuator

# The joints have no armature, friction or damping of their own: the actuator brings those.
MODEL = """
<mujoco>
  <option timestep="0.002"/>
  <worldbody>
    <body>
      <joint name="shoulder" axis="0 1 0"/>
      <geom type="capsule" fromto="0 0 0 0.4 0 0" size="0.04" mass="4"/>
      <body pos="0.4 0 0">
        <joint name="elbow" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0.35 0 0" size="0.03" mass="3"/>
      </body>
    </body>
  </worldbody>
</mujoco>
"""
PERIOD, REACH, KP, KD = 2.0, np.array([0.4, 0.6]), 2000.0, 60.0


def cycle(model, data, actuator):
    """One sweep under PD control with gravity compensation. Returns the links' RMS error."""
    errors, inverse = [], np.empty((model.nv, model.nv))
    for phase in np.arange(0, 1, actuator.dt / PERIOD) * 2 * np.pi:
        mujoco.mj_step1(model, data)
        goal, speed = REACH * (1 - np.cos(phase)), REACH * np.sin(phase) * 2 * np.pi / PERIOD
        sensed = actuator.read()
        command = KP * (goal - sensed.position) + KD * (speed - sensed.velocity) + data.qfrc_bias

        # A link yields as if its neighbours were free. Too small an inertia is the safe side.
        mujoco.mj_solveM(model, data, inverse, np.eye(model.nv))
        inertia = 1 / abs(inverse).sum(axis=1)
        load = actuator.rotor.torque - inertia * data.qacc
        data.qfrc_applied = actuator.step(command, data.qpos, data.qvel, inertia, load)
        mujoco.mj_step2(model, data)
        errors.append(goal - data.qpos)
    return np.sqrt(np.mean(np.square(errors), axis=0))


def main():
    parser = argparse.ArgumentParser(description="Age a MuJoCo arm until a joint is worn out.")
    parser.add_argument("--hours-per-second", type=float, default=2000.0)
    pace = parser.parse_args().hours_per_second
    if not pace > 0:
        parser.error("--hours-per-second must be positive")
    model = mujoco.MjModel.from_xml_string(MODEL)
    data = mujoco.MjData(model)
    actuator = Actuator(STRAIN_WAVE, (model.nv,), model.opt.timestep, time_compression=3600 * pace)

    print("The shoulder, which carries the most:")
    print(" hours          age  phase        friction, Nm  backlash, mrad  tracking error, mrad")
    while actuator.age.max() < 1:
        error, worn = cycle(model, data, actuator), actuator.condition
        print(
            f"{data.time * pace:6.0f}  {actuator.age[0]:11.2f}  "
            f"{PHASES[worn.ageing.phase(actuator.age)[0]]:11}  {worn.friction.coulomb[0]:12.2f}  "
            f"{1e3 * worn.transmission.backlash[0]:14.2f}  {1e3 * error[0]:20.2f}"
        )


if __name__ == "__main__":
    main()
