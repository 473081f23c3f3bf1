"""A rigid link's ten inertial parameters, in which its dynamics are linear.

They are in Pinocchio's order, about the joint's origin:

    π = (m, m·cx, m·cy, m·cz, Ixx, Ixy, Iyy, Ixz, Iyz, Izz)

Some mass distribution has these parameters exactly when the 4×4 pseudo-inertia
∫ (x, 1)·(x, 1)ᵀ dm is positive semidefinite.
"""

import numpy as np

from twin_node.common.signals import Array

PER_LINK = 10
_ROWS, _COLUMNS = [0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2]


def from_pseudo_inertia(pseudo: Array) -> Array:
    """(..., 4, 4) to (..., 10)."""
    second = pseudo[..., :3, :3]
    rotational = np.einsum("...ii,jk->...jk", second, np.eye(3)) - second
    parts = pseudo[..., 3, 3:], pseudo[..., :3, 3], rotational[..., _ROWS, _COLUMNS]
    return np.concatenate(parts, axis=-1)


def pseudo_inertia(link: Array) -> Array:
    """(10,) to (4, 4)."""
    rotational, pseudo = np.empty((3, 3)), np.empty((4, 4))
    rotational[_ROWS, _COLUMNS] = rotational[_COLUMNS, _ROWS] = link[4:]
    pseudo[:3, :3] = np.trace(rotational) / 2 * np.eye(3) - rotational
    pseudo[3, :3] = pseudo[:3, 3] = link[1:4]
    pseudo[3, 3] = link[0]
    return pseudo


def attachment(placement: Array) -> Array:
    """The (10, 4) map from a payload's mass and first moments to its link's parameters.

    `placement` is the homogeneous transform of the frame in which the moments are given. The
    payload's second moments about that frame are left out: they are small beside m·reach².
    """
    basis = np.zeros((4, 4, 4))
    basis[0, 3, 3] = 1
    for axis in range(3):
        basis[1 + axis, axis, 3] = basis[1 + axis, 3, axis] = 1
    return from_pseudo_inertia(placement @ basis @ placement.T).T
