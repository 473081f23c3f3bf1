"""Friction of a geared joint.

    τ = sgn(v)·[τc + τs·exp(−(v/vs)²) + μ·(|τload| + ν·sgn(v)·τload)] + η(T)·[β·v + γ·sgn(v)·√|v|]

The first bracket is the dry part. The second is the lubricant's, where the √|v| term describes
grease that thins under shear. With ν, a gear loses the share μ·(1 + ν) of a load that it drives,
and μ·(1 − ν) of one that drives it.
"""

from dataclasses import dataclass

from twin_node.model.physics.arrays import Values, library

LADDER = {
    "coulomb_viscous": ("coulomb", "viscous"),
    "load": ("load_factor",),
    "stribeck": ("stribeck", "shear"),
    "directional": ("load_bias",),
}
"""Nested laws, from the simplest, each with the coefficients that it adds."""


@dataclass(frozen=True)
class Friction:
    """The coefficients of the law, for one joint or for an array of them."""

    coulomb: Values  # τc, Nm
    stribeck: Values  # τs, Nm: how far breakaway exceeds Coulomb friction
    stribeck_speed: Values  # vs, rad/s
    load_factor: Values  # μ
    viscous: Values  # β, Nm·s/rad
    shear: Values = 0.0  # γ, Nm·√(s/rad)
    load_bias: Values = 0.0  # ν, from −1 to 1

    def dry(self, velocity: Values, load: Values) -> Values:
        """The size of the dry part, in Nm. At zero velocity this is the breakaway torque."""
        xp = library(velocity)
        hump = xp.exp(-((velocity / self.stribeck_speed) ** 2))
        carried = abs(load) + self.load_bias * xp.sign(velocity) * load
        return self.coulomb + self.stribeck * hump + self.load_factor * carried

    def lubricant(self, velocity: Values) -> Values:
        """The signed drag of the lubricant at its reference temperature, in Nm."""
        xp = library(velocity)
        return self.viscous * velocity + self.shear * xp.sign(velocity) * xp.sqrt(abs(velocity))

    def torque(
        self, velocity: Values, load: Values, direction: Values, viscosity: Values = 1.0
    ) -> Values:
        """The torque that friction takes, given sgn(v) as `direction` and η as `viscosity`."""
        return direction * self.dry(velocity, load) + viscosity * self.lubricant(velocity)


def smooth_sign(velocity: Values, width: Values) -> Values:
    """sgn(v), rounded over `width` so that noise around standstill does not flip it."""
    return library(velocity).tanh(velocity / width)


def viscosity(warming: Values, thinning: Values) -> Values:
    """η = exp(−k·ΔT) (Reynolds), for `warming` ΔT above the reference and `thinning` k in 1/K."""
    return library(warming).exp(-thinning * warming)
