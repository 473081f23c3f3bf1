"""The classical method beside the temporal encoder: recursive least squares on the MuJoCo arm."""

import mujoco_arm as plant
import numpy as np

from twin_node.model.config import parse_config
from twin_node.model.robot import describe_robot

CONFIG = parse_config(
    {"robot": "arm", "urdf": str(plant.URDF), "joints": dict.fromkeys(plant.JOINTS)}
)
SLIDING, STRIBECK_SPEED = 0.02, 0.04  # rad/s; the second is near the plant's own.
WIDTHS = np.geomspace(0.5, 40, 14) * plant.ARCMINUTE


def dynamics(block):
    """The acceleration, without lag, and the URDF's torque, which is exact for this plant."""
    acceleration = (np.roll(block.velocity, -4, 0) - np.roll(block.velocity, 4, 0)) / 0.016
    acceleration[:4] = acceleration[-4:] = 0
    body = describe_robot(CONFIG).chains[0].body
    return acceleration, body.regressor(block.position, block.velocity, acceleration) @ body.nominal


def least_squares(block, speed, load, memory):
    """Each joint's friction, breakaway, damping and backlash, with their standard deviations.

    This is where recursive least squares with forgetting ends, on inertia, offset, and Coulomb,
    load, Stribeck and viscous friction. Backlash is linear in no parameter, so a bank of filters
    runs, each with friction that turns round only after its own travel, and the best fit wins.
    """
    acceleration, rigid = dynamics(block)
    weight = np.exp((block.t - block.t[-1]) / memory / 2)
    flanks, link = np.empty((len(block), 6, len(WIDTHS))), block.position[0, :, None] + 0 * WIDTHS
    for k, motor in enumerate(block.position[..., None]):
        link = np.clip(link, motor - WIDTHS / 2, motor + WIDTHS / 2)
        flanks[k] = (motor - link) / WIDTHS
    flanks = np.sign(flanks) * (abs(flanks) > 0.499)

    answers = []
    for j, v in enumerate(block.velocity.T):
        way, w = np.sign(v), weight * (abs(v) > 0.005)
        hump = np.exp(-((v / STRIBECK_SPEED) ** 2))
        terms = [way, way * abs(rigid[:, j]), way * hump, v, acceleration[:, j], 1 + 0 * v]
        target, fits = w * (block.effort[:, j] - rigid[:, j]), []
        for flank in flanks[:, j].T:
            design = w[:, None] * np.column_stack([*terms, flank])
            covariance = np.linalg.inv(design.T @ design + 1e-3 * np.eye(7))
            values = covariance @ design.T @ target
            fits.append((np.sum((target - design @ values) ** 2), values, covariance))
        best = int(np.argmin([fit[0] for fit in fits]))
        misfit, values, covariance = fits[best]
        own = np.nanmean([load[:, j], np.exp(-((speed[:, j] / STRIBECK_SPEED) ** 2))], axis=1)
        rows = np.zeros((3, 7))
        rows[0] = 1, *own, np.nanmean(speed[:, j]), 0, 0, 1
        rows[1], rows[2, 3] = (1, own[0], 1, 0, 0, 0, 1), 1
        sd = np.sqrt(np.diag(rows @ covariance @ rows.T) * misfit / np.sum(w**2))
        answers.append([[*rows @ values, WIDTHS[best]], [*sd, np.nan]])
    return np.transpose(answers, (1, 2, 0))
