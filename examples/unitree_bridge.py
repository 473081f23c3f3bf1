"""Sends a Unitree's `LowState` on as the stock messages that the twin reads. It commands nothing.

python examples/unitree_bridge.py go2      # with unitree_ros2 sourced; or g1

It follows the maker's message definitions and examples, and has never met a real robot.
"""

import argparse
import array
import importlib
from contextlib import suppress
from dataclasses import dataclass

import rclpy
from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import BatteryState, Imu, JointState, Temperature
from std_msgs.msg import Header

SLOW_PERIOD = 10**9
"""ns between temperatures, and between voltages."""

LONGEST_DELAY = 50_000_000
"""ns by which the robot's counter may fall behind this clock before it is set again."""


@dataclass(frozen=True)
class Model:
    package: str  # Of its `LowState`.
    joints: list[str]  # By their slots in `motor_state`, and named as in the maker's URDF.
    feet: list[str]  # By their slots in `foot_force`.
    imu_link: str


def sides(parts):
    return [f"{side}_{part}_joint" for side in ("left", "right") for part in parts.split()]


LEGS = "FR", "FL", "RR", "RL"
MODELS = {
    "go2": Model(
        "unitree_go",
        [f"{leg}_{part}_joint" for leg in LEGS for part in ("hip", "thigh", "calf")],
        [f"{leg}_foot" for leg in LEGS],
        "imu",
    ),
    "g1": Model(
        "unitree_hg",
        sides("hip_pitch hip_roll hip_yaw knee ankle_pitch ankle_roll")
        + [f"waist_{axis}_joint" for axis in ("yaw", "roll", "pitch")]
        + sides("shoulder_pitch shoulder_roll shoulder_yaw elbow wrist_roll wrist_pitch wrist_yaw"),
        [],
        "imu_in_pelvis",
    ),
}


class TickClock:
    """Dates the robot's millisecond counter, since times of arrival have the network's jitter."""

    def __init__(self):
        self._tick, self._offset = -1, 0

    def stamp(self, tick, now):
        """In ns. The least delayed message sets the offset, so no stamp is in the future."""
        if tick <= self._tick or not 0 <= now - (tick * 10**6 + self._offset) < LONGEST_DELAY:
            self._offset = now - tick * 10**6
        self._tick = tick
        return tick * 10**6 + self._offset


def doubles(values):
    """From an `array`, rclpy copies the values at once; from a list, it checks each."""
    return array.array("d", values)


class Bridge:
    def __init__(self, node, model, contact_above):
        self._node, self._model, self._contact_above = node, model, contact_above
        self._clock, self._slow_sent = TickClock(), 0
        self._publishers = {
            topic: node.create_publisher(kind, topic, 100)
            for topic, kind in {
                "joint_states": JointState,
                "imu": Imu,
                "foot_contacts": JointState,
                "joint_temperatures": Temperature,
                "battery_state": BatteryState,
            }.items()
        }

    def relay(self, state):
        now = self._node.get_clock().now().nanoseconds
        seconds, nanoseconds = divmod(self._clock.stamp(int(state.tick), now), 10**9)
        stamp = Time(sec=seconds, nanosec=nanoseconds)
        motors = dict(zip(self._model.joints, state.motor_state, strict=False))
        messages = [*self._base(state, stamp)]
        if abs(now - self._slow_sent) >= SLOW_PERIOD:
            self._slow_sent = now
            messages += self._slow(state, motors, stamp)
        if getattr(state, "mode_pr", 0):  # A humanoid's slots then hold motors A and B, not joints.
            parallel = "ankle", "waist_roll", "waist_pitch"
            motors = {n: m for n, m in motors.items() if not any(word in n for word in parallel)}
        joints = JointState(header=Header(stamp=stamp), name=list(motors))
        joints.position = doubles(motor.q for motor in motors.values())
        joints.velocity = doubles(motor.dq for motor in motors.values())
        joints.effort = doubles(motor.tau_est for motor in motors.values())
        # The joint states go last, so that all that belongs with them has arrived.
        for topic, message in (*messages, ("joint_states", joints)):
            self._publishers[topic].publish(message)

    def _base(self, state, stamp):
        imu, sensed = (
            Imu(header=Header(stamp=stamp, frame_id=self._model.imu_link)),
            state.imu_state,
        )
        q, w, a = imu.orientation, imu.angular_velocity, imu.linear_acceleration
        q.w, q.x, q.y, q.z = map(float, sensed.quaternion)
        w.x, w.y, w.z = map(float, sensed.gyroscope)
        a.x, a.y, a.z = map(float, sensed.accelerometer)
        yield "imu", imu
        if self._model.feet and any(state.foot_force):  # A robot without the sensors sends zeros.
            contacts = JointState(header=Header(stamp=stamp), name=self._model.feet)
            contacts.effort = doubles(int(f) > self._contact_above for f in state.foot_force)
            yield "foot_contacts", contacts

    def _slow(self, state, motors, stamp):
        humanoid = self._model.package == "unitree_hg"  # Each motor has two sensors and a voltage.
        for name, motor in motors.items():
            celsius = float(max(motor.temperature) if humanoid else motor.temperature)
            header = Header(stamp=stamp, frame_id=name)
            yield "joint_temperatures", Temperature(header=header, temperature=celsius)
        volts = float(state.motor_state[0].vol if humanoid else state.power_v)
        yield "battery_state", BatteryState(header=Header(stamp=stamp), voltage=volts, present=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--topic", default="/lowstate", help="not the slow copy under `lf/`")
    parser.add_argument(
        "--contact-above", type=int, default=25, help="`foot_force` just over a lifted foot's"
    )
    args, ros_args = parser.parse_known_args()
    model = MODELS[args.model]
    try:
        low_state = importlib.import_module(f"{model.package}.msg").LowState
    except ImportError:
        parser.exit(2, f"`{model.package}` is not installed: build and source unitree_ros2\n")

    rclpy.init(args=ros_args)
    node = rclpy.create_node("unitree_bridge")
    # Best effort matches any publisher, and never makes the robot wait or send again.
    qos = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(
        low_state, args.topic, Bridge(node, model, args.contact_above).relay, qos
    )
    rclpy.spin(node)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
