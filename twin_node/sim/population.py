"""Draws units and ages: what a fleet of one kind of actuator looks like."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from twin_node.common.signals import Array
from twin_node.sim.spec import Spec

_Part = TypeVar("_Part")


@dataclass(frozen=True)
class Population:
    """How units differ. `spread` and `wear_spread` are standard deviations of a logarithm."""

    ages: tuple[float, float] = (0.0, 1.0)  # Uniform, as shares of the remaining useful life.
    spread: float = 0.15  # Of what assembly and grease decide, such as friction.
    wear_spread: float = 0.4  # Of life, and of what wear does to each property.

    def draw(
        self, spec: Spec, shape: tuple[int, ...], rng: np.random.Generator
    ) -> tuple[Spec, Array]:
        """New units around `spec`, and an age for each."""

        def vary(part: _Part, sd: float, names: str) -> _Part:
            drawn = {n: getattr(part, n) * rng.lognormal(0, sd, shape) for n in names.split()}
            return type(part)(**{**vars(part), **drawn})

        friction = "coulomb stribeck stribeck_speed load_factor viscous shear"
        wear = "life coulomb stribeck damping compliance play"
        units = replace(
            vary(spec, self.spread, "ripple thinning"),
            friction=vary(spec.friction, self.spread, friction),
            transmission=vary(spec.transmission, self.spread, "backlash stiffness relaxation"),
            thermal=vary(spec.thermal, self.spread, "winding_resistance housing_resistance"),
            # Windings and magnets are made to a far closer tolerance than friction is.
            motor=vary(spec.motor, self.spread / 5, "torque_constant resistance"),
            ageing=vary(spec.ageing, self.wear_spread, wear),
        )
        return units, rng.uniform(*self.ages, shape)
