"""Finds a laser tracker's frame, and its marker on the tool, from the positions that it read."""

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from twin_node.common.signals import Array
from twin_node.inputs.recordings.tables.problems import TableError

KINEMATIC_ERROR = 0.002
"""Metres by which an uncalibrated arm's tool is commonly off. A reading further off counts less."""

MISMATCH = 0.02
"""Of the tool's travel: a typical miss beyond this, and twice the above, is not this robot's."""

LEAST_TURN, LEAST_SHIFT = 0.01, 0.005
"""rad and m to which the frame and the marker must be found, for sag to be right within 1–2%."""


def register(placements: Array, read: Array, marker: Array | None) -> tuple[Array, Array]:
    """The rotation R and the marker m for which read ≈ R·placement·m + t. Raises `TableError`.

    A `marker` that is given is kept.
    """
    turns, origins = placements[:, :3, :3], placements[:, :3, 3]
    if marker is not None:
        origins = origins + turns @ marker
    origins, read = origins - origins.mean(axis=0), read - np.median(read, axis=0)
    u, _, vt = np.linalg.svd(read.T @ origins)  # Kabsch's method gives the start.
    start = u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt

    def misses(x: Array) -> Array:
        points = origins + turns @ x[6:] if marker is None else origins
        return np.ravel(Rotation.from_rotvec(x[:3]).apply(points) + x[3:6] - read @ start)

    unknowns = np.zeros(9 if marker is None else 6)
    found = least_squares(misses, unknowns, loss="soft_l1", f_scale=KINEMATIC_ERROR, max_nfev=100)
    miss = np.median(np.linalg.norm(found.fun.reshape(-1, 3), axis=1))
    travel = np.linalg.norm(origins, axis=1).mean()
    if miss > max(MISMATCH * travel, 2 * KINEMATIC_ERROR):
        raise TableError(
            f"`x`, `y` and `z` miss the URDF's tool by {1e3 * miss:,.0f} mm in the frame that fits "
            "best. Check their unit (name them like `x [mm]`), that their axes are right-handed, "
            "and the joints' units, signs and zeros. A gauge's readings go under `dx`, `dy`, `dz`"
        )
    _, strengths, directions = np.linalg.svd(found.jac, full_matrices=False)
    sd = KINEMATIC_ERROR * np.linalg.norm(directions.T / strengths.clip(1e-9), axis=1)
    if (sd[6:] > LEAST_SHIFT).any():
        raise TableError(
            "the tool turns too little between poses to find the marker; give --marker"
        )
    if (sd[:3] > LEAST_TURN).any():
        raise TableError("the poses lie too near to one line to find the tracker's frame")
    rotation = start @ Rotation.from_rotvec(found.x[:3]).as_matrix()
    return rotation, found.x[6:] if marker is None else marker
