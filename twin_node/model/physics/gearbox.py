"""The gear between rotor and link: backlash, then a spring that stiffens in three zones.

Twist is the rotor's angle less the link's, both on the joint's side of the gear.
"""

from dataclasses import dataclass

from twin_node.model.physics.arrays import Values, library


@dataclass(frozen=True)
class Gearbox:
    """The coefficients, for one joint or for an array of them. No zone is softer than the last."""

    backlash: Values  # rad, flank to flank
    stiffness: Values  # K1, Nm/rad, up to the first knee
    first_knee: Values  # T1, Nm
    second_knee: Values  # T2, Nm
    middle_ratio: Values  # K2 / K1
    upper_ratio: Values  # K3 / K1
    relaxation: Values  # s: damping over stiffness

    def deflection(self, twist: Values) -> Values:
        """What is left of a twist once the backlash is taken up, in rad."""
        return twist - library(twist).clip(twist, -self.backlash / 2, self.backlash / 2)

    def spring(self, deflection: Values, in_series: Values = 0.0) -> Values:
        """The torque at a deflection that is shared with a compliance `in_series`, in rad/Nm."""
        xp, size, compliance = library(deflection), abs(deflection), 1 / self.stiffness
        lower = compliance + in_series
        middle = compliance / self.middle_ratio + in_series
        upper = compliance / self.upper_ratio + in_series
        past_first = size - self.first_knee * lower
        past_second = past_first - (self.second_knee - self.first_knee) * middle
        # A stiffening curve is the highest of its three lines.
        beyond = xp.maximum(
            self.first_knee + past_first / middle, self.second_knee + past_second / upper
        )
        return xp.sign(deflection) * xp.maximum(size / lower, beyond)

    def torque(self, deflection: Values, free_twist: Values, give: Values, dt: float) -> Values:
        """The torque τ over a step of `dt` that starts at `deflection` d₀, by backward Euler.

        The step ends at the twist `free_twist` − `give`·τ, with the deflection d, and
        τ = spring(d + relaxation·(d − d₀)/dt). Teeth never pull, so τ is zero in the backlash.
        """
        lead = 1 + self.relaxation / dt
        reach = self.deflection(free_twist - deflection * (1 - 1 / lead))
        return self.spring(lead * reach, lead * give)


def wind_up(torque: float, stiffness: tuple[float, ...], knees: tuple[float, ...]) -> float:
    """The deflection under a torque, from a data sheet's zones: the inverse of the spring."""
    zones = zip((0.0, *knees), (*knees, abs(torque)), stiffness, strict=True)
    return sum(max(min(abs(torque), high) - low, 0.0) / k for low, high, k in zones)
