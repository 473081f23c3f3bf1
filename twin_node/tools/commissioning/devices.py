"""Which Dynamixel turns which joint, from the `ros2_control` tags of ROBOTIS's driver."""

from contextlib import suppress

import numpy as np

from twin_node.model.urdf import Urdf

_TYPES = "dxl", "virtual_dxl"
"""The gpios that are the columns of its `transmission_to_joint_matrix`."""


def devices(urdf: Urdf) -> dict[str, str]:
    """By joint: the gpio of its servo, if it has just one, which turns it forwards."""
    found = {}
    for system in urdf.editable().findall("ros2_control"):
        joints = [each.get("name", "") for each in system.findall("joint")]
        servos = [
            each.get("name", "")
            for each in system.findall("gpio")
            if each.findtext("param[@name='type']", "").strip() in _TYPES
        ]
        matrix = np.eye(len(joints), len(servos))
        with suppress(ValueError):  # The driver would not start with such a matrix either.
            if given := system.findtext("hardware/param[@name='transmission_to_joint_matrix']"):
                cells = [float(cell) for cell in given.split(",") if cell.strip()]
                matrix = np.reshape(cells, matrix.shape)
            for joint, row in zip(joints, matrix, strict=True):
                if np.count_nonzero(row) == 1 and row.sum() > 0:
                    found[joint] = servos[row.argmax()]
    return found
