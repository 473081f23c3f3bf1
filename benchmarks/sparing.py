"""What does following the advised scales gain, and cost? Simulated, on our own actuator model.

A strain-wave joint at the onset of pitting swings a load until its life ends, as programmed and at
the pace that the twin advises. Wear is compressed in time, and heat is not. The twin's estimate and
this plant share Archard's law, so this checks the advice's arithmetic, not the law.
"""

from dataclasses import replace

import numpy as np

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.sim import STRAIN_WAVE, Actuator

DT, CYCLE = 0.004, 3.0  # s
INERTIA, WEIGHT, REACH = 3.0, 15.0, 0.7  # kg·m², Nm at most, rad
HOURS_PER_SECOND = 100.0


def swing(actuator, pace):
    """Yields the readings of joints that track the program, each at its own pace."""
    rate, position, velocity = 2 * np.pi / CYCLE * pace, 0 * pace, 0 * pace
    for step in range(10**9):
        angle, read = rate * step * DT, actuator.read()
        goal, speed = REACH * (1 - np.cos(angle)), REACH * rate * np.sin(angle)
        gravity = WEIGHT * np.sin(position)
        command = (INERTIA + STRAIN_WAVE.rotor_inertia) * REACH * rate**2 * np.cos(angle) + gravity
        command += 1500 * (goal - read.position) + 70 * (speed - read.velocity)
        torque = actuator.step(command, position, velocity, INERTIA, gravity)
        velocity = velocity + DT * (torque - gravity) / INERTIA
        position = position + DT * velocity
        yield read


def warm(pace):
    """Joints at the onset of pitting, at the temperature where this work settles."""
    actuator = Actuator(STRAIN_WAVE, pace.shape, DT, time_compression=0)
    actuator.reset(age=STRAIN_WAVE.ageing.pitting_age)
    reads = [read for _, read in zip(range(3000), swing(actuator, pace), strict=False)]
    effort, speed = (np.array([getattr(r, name) for r in reads]) for name in ("effort", "velocity"))
    copper = STRAIN_WAVE.motor.copper_loss(effort / STRAIN_WAVE.motor.torque_constant).mean(axis=0)
    drag = STRAIN_WAVE.friction.torque(speed, WEIGHT / 2, np.sign(speed)) * speed
    housing = STRAIN_WAVE.thermal.steady(copper, drag.mean(axis=0), 25.0)[1]
    actuator.reset(age=STRAIN_WAVE.ageing.pitting_age, temperature=housing)
    return actuator


def advice():
    pace = np.ones((1, 1))
    reads = [read for _, read in zip(range(7500), swing(warm(pace), pace), strict=False)]
    names = "position", "velocity", "effort", "temperature"
    signals = {name: np.array([getattr(read, name)[0] for read in reads]) for name in names}
    twin = TwinCore(parse_config({"robot": "one", "joints": {"joint": {"gear_ratio": 100}}}))
    twin.begin_baseline()
    twin.feed(Batch(JointBlock.of(DT * np.arange(len(reads)), 1, **signals)))
    twin.close_baseline()
    return twin._parts.compensator.advice(
        replace(twin._parts.compensator_inputs(twin._estimates), accelerated=np.array([True]))
    )[0]


def main():
    advised = advice()
    pace = np.array([[1.0], [advised.velocity]])
    actuator, seconds = warm(pace), np.zeros_like(pace)
    actuator.time_compression = 3600 * HOURS_PER_SECOND
    for _ in swing(actuator, pace):
        if not (alive := actuator.age < 1).any():
            break
        seconds += DT * alive
    hours = HOURS_PER_SECOND * seconds[:, 0]
    cycles = 3600 * hours * pace[:, 0] / CYCLE
    print(f"advised: {advised.velocity:.0%} speed, for {advised.life_gain:+.0%} operating hours")
    for name, i in (("as programmed", 0), ("as advised", 1)):
        print(
            f"{name:14} {CYCLE / pace[i, 0]:.2f} s each, {hours[i]:.0f} h, {cycles[i]:.0f} cycles"
        )
    print(f"gained {hours[1] / hours[0] - 1:+.0%} hours, {cycles[1] / cycles[0] - 1:+.0%} cycles")


if __name__ == "__main__":
    main()
