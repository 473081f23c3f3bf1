"""Rhoban's recordings of a Dynamixel XL330 that swings a weight, and rollouts of a model on them.

The rollout follows their BAM library: the logs are resampled at 5 ms, the servo's P controller
acts on the simulated position, and friction takes as much as would stop the joint, up to its law.
"""

import json
from dataclasses import dataclass, replace
from datetime import datetime, timezone

import numpy as np

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import load_config
from twin_node.model.physics.motor import Servo

FULL_DUTY, DT, GRAVITY = 885, 0.005, 9.81
DUTY_PER_RAD = 4096 / (2 * np.pi) / (256 * FULL_DUTY)  # For each unit of the P gain.
URDF = """<robot name="pendulum"><link name="base"/><link name="arm"><inertial>
<origin xyz="0 0 -{length}"/><mass value="{mass}"/>
<inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="servo" type="continuous"><parent link="base"/><child link="arm"/>
<axis xyz="0 1 0"/></joint></robot>"""


@dataclass(frozen=True)
class Log:
    gain: int
    mass: float
    length: float
    block: JointBlock

    def resampled(self, signal):
        t = self.block.t - self.block.t[0]
        return np.interp(np.arange(0, t[-1], DT), t, getattr(self.block, signal).ravel())


def logs(folder):
    return [_log(path) for path in sorted(folder.glob("*.json"))]


def _log(path):
    log = json.loads(path.read_text())
    columns = {key: np.array([e[key] for e in log["entries"]], float) for key in log["entries"][0]}
    began = datetime.strptime(path.stem, "%Y-%m-%d_%Hh%Mm%S").replace(tzinfo=timezone.utc)
    signals = {
        "position": columns["position"],
        "velocity": columns["speed"],
        "reference_position": columns["goal_position"],
        "pwm": columns["load"].astype(np.uint16).view(np.int16) / FULL_DUTY,
        "enabled": columns["torque_enable"],
        "temperature": columns["temp"],
    }
    own = {name: values[:, None] for name, values in signals.items()}
    t = began.timestamp() + columns["timestamp"]
    block = JointBlock.of(t, 1, bus_voltage=columns["input_volts"], **own)
    return Log(log["kp"], log["mass"], log["length"], block)


def commissioned(folder, fitted):
    """A twin whose baseline is these logs. It is told the weight, and none of the constants."""
    (folder / "robot.urdf").write_text(URDF.format(**vars(fitted[0])))
    joints = "{servo: {rest_speed: 0.03}}"  # Its velocity idles at one count.
    (folder / "robot.yaml").write_text(f"robot: xl330\nurdf: robot.urdf\njoints: {joints}\n")
    twin = TwinCore(load_config(folder / "robot.yaml"))
    twin.begin_baseline()
    for log in fitted:
        twin.feed(Batch(log.block))
    twin.close_baseline()
    return twin


def rollout_error(joint, log, voltage):
    """The mean |error| in position, in rad, of a `JointCondition`'s baseline over a whole log."""
    model, (_, mx, _, mz, _, _, link, *_) = joint.model, joint.link.baseline
    law = replace(model.baseline_law, load_bias=model.load_bias)
    motor = Servo(model.servo.torque_per_volt.value, model.servo.back_emf.value)
    inertia = link + model.inertia
    measured, goals, enabled = map(log.resampled, ("position", "reference_position", "enabled"))
    q, v, path = measured[0], np.float64(0), []
    for goal, on in zip(goals, enabled > 0.5, strict=True):
        path.append(q)
        duty = min(max(log.gain * DUTY_PER_RAD * (goal - q), -1), 1)
        weight = -GRAVITY * (mx * np.cos(q) + mz * np.sin(q))
        net, a = on * motor.torque(duty * voltage, v) - weight - model.offset, 0.0
        stopping = inertia * v / DT + net
        for _ in range(3):  # The gear's load depends on the acceleration that friction leaves.
            most = law.dry(v, weight + link * a) + abs(law.lubricant(v))
            a = (net - min(max(stopping, -most), most)) / inertia
        v += a * DT
        q += v * DT
    return float(np.mean(abs(path - measured)))


def held_out_error(folder, every, gain):
    """Fitted on the other gains and rolled out at this one. Also the joint as it was found."""
    fitted = [log for log in every if log.gain != gain]
    joint = commissioned(folder, fitted).condition().joints["servo"]
    voltage = np.mean([log.block.bus_voltage.mean() for log in fitted])
    return np.mean([rollout_error(joint, log, voltage) for log in every if log.gain == gain]), joint
