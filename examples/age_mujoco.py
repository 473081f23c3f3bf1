"""Ages a MuJoCo arm: one call puts ageing actuators into its joints.

python examples/age_mujoco.py
"""

import argparse

import mujoco
import numpy as np

from twin_node.sim import PHASES, STRAIN_WAVE, MujocoRobot

# An ordinary model. The ageing actuators replace its armature and damping, and take its gains.
MODEL = """
<mujoco>
  <option timestep="0.004"/>
  <default><joint axis="0 1 0" armature="1" damping="8"/></default>
  <worldbody>
    <body>
      <joint name="shoulder"/>
      <geom type="capsule" fromto="0 0 0 0.4 0 0" size="0.04" mass="4"/>
      <body pos="0.4 0 0">
        <joint name="elbow"/>
        <geom type="capsule" fromto="0 0 0 0.35 0 0" size="0.03" mass="3"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="shoulder" kp="4000" kv="60"/>
    <position joint="elbow" kp="4000" kv="60"/>
  </actuator>
</mujoco>
"""
PERIOD, REACH = 2.0, np.array([0.4, 0.6])


def cycle(robot):
    """One sweep to and fro. Returns the links' RMS error."""
    data, errors = robot.data, []
    for phase in np.arange(0, 1, robot.actuator.dt / PERIOD) * 2 * np.pi:
        data.ctrl = REACH * (1 - np.cos(phase))
        robot.step()  # In place of mujoco.mj_step(model, data).
        errors.append(data.ctrl - data.qpos)
    return np.sqrt(np.mean(np.square(errors), axis=0))


def main():
    parser = argparse.ArgumentParser(description="Age a MuJoCo arm until a joint is worn out.")
    parser.add_argument("--hours-per-second", type=float, default=2000.0)
    pace = parser.parse_args().hours_per_second
    if not pace > 0:
        parser.error("--hours-per-second must be positive")
    model = mujoco.MjModel.from_xml_string(MODEL)
    data = mujoco.MjData(model)
    robot = MujocoRobot(model, data, STRAIN_WAVE, time_compression=3600 * pace)

    print("The shoulder, which carries the most:")
    print(" hours          age  phase        friction, Nm  backlash, mrad  tracking error, mrad")
    while robot.actuator.age.max() < 1:
        error, age, worn = cycle(robot), robot.actuator.age, robot.actuator.condition
        print(
            f"{data.time * pace:6.0f}  {age[0]:11.2f}  "
            f"{PHASES[worn.ageing.phase(age)[0]]:11}  {worn.friction.coulomb[0]:12.2f}  "
            f"{1e3 * worn.transmission.backlash[0]:14.2f}  {1e3 * error[0]:20.2f}"
        )


if __name__ == "__main__":
    main()
