"""How a batch of joints is being used: the speed and load at which their latent is defined."""

from twin_node.model.physics.arrays import Values, library
from twin_node.sim.backend import Arrays
from twin_node.sim.mechanics import Rotor

SLIDING_SPEED = 0.02
"""rad/s below which a joint counts as still: its encoder could not tell the direction."""

FIRST_SPEED = 1.0
"""rad/s that are taken as usual until the joint has moved."""

MEMORY = 60.0
"""Seconds of motion over which speed and load are averaged: about a baseline's length."""

FLANK_LOAD = 0.1
"""Share of the usual load from which the gear counts as seated on a flank, and not rattling."""


class Usage:
    """Follows the median speed and the RMS load while sliding, unless they are given.

    Both outlast a reset, since the next episode is the same task.
    """

    def __init__(self, make: Arrays, speed: Values = None, load: Values = None) -> None:
        self._convert = make.convert
        self._follows_speed, self._follows_load = speed is None, load is None
        self.speed = make.full(FIRST_SPEED if speed is None else speed)
        self.load = make.full(0 if load is None else load)
        self._moved, self._flank = make.full(0), make.full(0)

    def reset(self, rows: Values) -> None:
        self._flank[rows] = 0

    def update(self, rotor: Rotor, breakaway: Values, span: float) -> tuple[Values, Values]:
        """The seconds of motion and the reversals of torque in a `span` that ended at `rotor`."""
        xp, speed = library(rotor.velocity), abs(rotor.velocity)
        moved = span * self._convert(speed > SLIDING_SPEED)
        self._moved = xp.clip(self._moved + moved, None, MEMORY)
        if self._follows_speed:  # Robbins-Monro on the logarithm, so that any scale is reached.
            gain = 2 * moved / (self._moved + 3 * span)
            self.speed = self.speed * xp.exp(gain * xp.sign(speed - self.speed))
        if self._follows_load:
            weight = moved / xp.clip(self._moved, span, None)
            self.load = ((1 - weight) * self.load**2 + weight * rotor.torque**2) ** 0.5

        seated = abs(rotor.torque) > FLANK_LOAD * xp.maximum(self.load, breakaway)
        flank = xp.where(seated, xp.sign(rotor.torque), self._flank)
        reversals, self._flank = self._convert(flank * self._flank < 0), flank
        return moved, reversals
