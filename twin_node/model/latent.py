"""What the latent vector means, for the temporal encoder and the simulator alike."""

from twin_node.model.physics.arrays import Values, library
from twin_node.model.physics.friction import Friction
from twin_node.model.physics.gearbox import Gearbox

SHIFTS = ("friction", "breakaway", "damping", "stiffness", "backlash")
"""The latent's dimensions. Each is a change since baseline, in units of its entry in `SCALES`."""

SCALES = (0.25, 0.3, 0.35, 0.25, 1.5)
"""About the standard deviation of each change over the simulated joints.

The first four changes are ln(now / baseline). The last is asinh(added backlash / (usual speed ×
`CROSSING_TIME`)), since the network sees speeds only in units of the usual speed.
"""

CROSSING_TIME = 0.002
"""Seconds: backlash that is crossed faster than this hides between samples."""

NINETY_PERCENT = 1.645
"""Standard deviations each way. The network is calibrated so that this interval holds."""

_NOTHING = 1e-12
"""Added above and below a ratio, so that a term which a joint lacks has not changed."""


def friction_changes(then: Friction, now: Friction, speed: Values, load: Values) -> list[Values]:
    """ln(now / then) of all friction at `speed`, of breakaway, and of the lubricant's drag."""

    def sizes(law: Friction) -> tuple[Values, ...]:
        return law.torque(speed, load, 1.0), law.dry(0 * speed, load), law.lubricant(speed)

    return [_change(*pair) for pair in zip(sizes(then), sizes(now), strict=True)]


def true_latent(
    then: tuple[Friction, Gearbox], now: tuple[Friction, Gearbox], speed: Values, load: Values
) -> Values:
    """(..., dimensions) of joints that usually move at `speed` in rad/s under `load` in Nm."""
    xp, changes = library(speed), friction_changes(then[0], now[0], speed, load)
    changes.append(_change(then[1].stiffness, now[1].stiffness + 0 * speed))
    changes.append(xp.arcsinh((now[1].backlash - then[1].backlash) / (speed * CROSSING_TIME)))
    return xp.stack([each / scale for each, scale in zip(changes, SCALES, strict=True)], -1)


def _change(before: Values, after: Values) -> Values:
    return library(after).log((after + _NOTHING) / (before + _NOTHING))
