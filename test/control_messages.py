"""Messages of `control_msgs`, which neither rosbags nor the ROS wheels have."""

from functools import cache

import numpy as np
from bagging import header, message, types
from rosbags.typesys import get_types_from_msg

_POINT = "trajectory_msgs/JointTrajectoryPoint"
_DEFINITIONS = {
    "JointTrajectoryControllerState": f"{_POINT} reference\n{_POINT} feedback",
    "DynamicJointState": "InterfaceValue[] interface_values",
}


@cache
def _register():
    values = "string[] interface_names\nfloat64[] values"
    types().register(get_types_from_msg(values, "control_msgs/msg/InterfaceValue"))
    for name, rest in _DEFINITIONS.items():
        fields = f"std_msgs/Header header\nstring[] joint_names\n{rest}"
        types().register(get_types_from_msg(fields, f"control_msgs/msg/{name}"))


def controller_state(t, names, position=(), velocity=()):
    _register()
    arrays = (np.array(values, dtype=float) for values in (position, velocity, (), ()))
    point = message(_POINT, *arrays, message("builtin_interfaces/Duration", 0, 0))
    kind = "control_msgs/JointTrajectoryControllerState"
    return message(kind, header(t), list(names), point, point)


def dynamic_joint_state(t, joints):
    """`joints` has each joint's values, by the names of their interfaces."""
    _register()
    values = [
        message("control_msgs/InterfaceValue", list(own), np.array([*own.values()], dtype=float))
        for own in joints.values()
    ]
    return message("control_msgs/DynamicJointState", header(t), list(joints), values)
