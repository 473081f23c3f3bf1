"""Archard's law: worn volume = K × normal load × sliding distance / hardness.

In a gear the normal load follows the torque and the sliding distance follows the angle, so wear
is proportional to the exposure ∫ (|τ| + preload)·|ω| dt. The constant belongs to the joint.
"""

from twin_node.model.physics.arrays import Values, library

BOUNDARY_PENALTY = 4.0
"""Extra wear with no lubricant film, relative to a full one. Wear coefficients of greased steel
differ by about an order of magnitude between the regimes; a slow gear is partly in each."""


def exposure_rate(torque: Values, velocity: Values, preload: Values, film: Values) -> Values:
    """Archard exposure per second, in Nm·rad/s, weighted by the lubrication regime."""
    boundary_share = library(film).exp(-film)
    return (abs(torque) + preload) * abs(velocity) * (1 + BOUNDARY_PENALTY * boundary_share)


def film_ratio(speed: Values, load: Values, viscosity: Values) -> Values:
    """Film thickness over roughness, from arguments relative to a point where it is one.

    The exponents are Dowson and Higginson's for a line contact: (η·v)^0.7 / load^0.13.
    """
    xp = library(speed)  # Two logarithms and an exponential are quicker than two powers.
    return xp.exp(0.7 * xp.log(viscosity * abs(speed) + 1e-30) - 0.13 * xp.log(load))


def catalogue_rate(torque: Values, speed: Values) -> Values:
    """How fast a gear's L10 life runs out, with all three relative to the rated point.

    Summed over time (Miner's rule) this gives the makers' formula, with its cubic mean of torque.
    """
    return abs(speed) * torque * torque * abs(torque)
