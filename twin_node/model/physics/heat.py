"""Heat in an actuator: a winding inside a housing, and what their temperatures do to the motor.

    Cw·dTw/dt = Pw − (Tw − Th)/Rw
    Ch·dTh/dt = Ph + (Tw − Th)/Rw − (Th − Ta)/Rh

Pw is the copper loss I²R and Ph the gear's friction loss. The grease is at the housing's
temperature Th, and Ta is the ambient one. Temperatures are in °C.
"""

from dataclasses import dataclass

from twin_node.model.physics.arrays import Values, library

REFERENCE_TEMPERATURE = 25.0
"""°C at which data sheets give a motor's resistance and torque constant."""

COPPER_COEFFICIENT = 0.0039
"""Relative rise of copper's resistance per kelvin."""

MAGNET_COEFFICIENT = 0.001
"""Relative fall of a neodymium magnet's flux, and so of the torque constant, per kelvin."""


@dataclass(frozen=True)
class Thermal:
    """The two-node network, for one joint or for an array of them."""

    winding_capacity: Values  # Cw, J/K
    winding_resistance: Values  # Rw, K/W from winding to housing
    housing_capacity: Values  # Ch, J/K
    housing_resistance: Values  # Rh, K/W from housing to air

    def steady(
        self, copper_loss: Values, friction_loss: Values, ambient: Values
    ) -> tuple[Values, Values]:
        """The (winding, housing) temperatures at which constant losses, in W, end up."""
        housing = ambient + self.housing_resistance * (copper_loss + friction_loss)
        return housing + self.winding_resistance * copper_loss, housing

    def step(
        self,
        winding: Values,
        housing: Values,
        copper_loss: Values,
        friction_loss: Values,
        ambient: Values,
        dt: Values,
    ) -> tuple[Values, Values]:
        """The (winding, housing) temperatures `dt` seconds later.

        This is the exact solution for constant losses, so `dt` may be a millisecond or a week.
        """
        final_winding, final_housing = self.steady(copper_loss, friction_loss, ambient)
        winding_gap, housing_gap = winding - final_winding, housing - final_housing

        # The gaps x obey dx/dt = A·x, with A = [[−a, a], [b, −b − c]].
        a = 1 / (self.winding_resistance * self.winding_capacity)
        b = 1 / (self.winding_resistance * self.housing_capacity)
        c = 1 / (self.housing_resistance * self.housing_capacity)
        fast = (a + b + c + ((a + b - c) ** 2 + 4 * b * c) ** 0.5) / 2
        slow = a * c / fast

        # Sylvester's formula, as exp(A·dt) − I = p·I + q·A so that small steps keep their digits.
        expm1 = library(winding_gap).expm1
        seconds = dt + 0 * winding_gap  # PyTorch's expm1 takes no plain number.
        fast_decay, slow_decay = expm1(-fast * seconds), expm1(-slow * seconds)
        q = (slow_decay - fast_decay) / (fast - slow)
        p = slow_decay + q * slow
        across = winding_gap - housing_gap
        return (
            winding + (p * winding_gap - q * a * across),
            housing + (p * housing_gap + q * (b * across - c * housing_gap)),
        )


def resistance_ratio(winding: Values) -> Values:
    """The winding's resistance at this temperature, over that at the reference."""
    return 1 + COPPER_COEFFICIENT * (winding - REFERENCE_TEMPERATURE)


def torque_constant_ratio(magnet: Values) -> Values:
    """Torque per ampere at this temperature, over that at the reference."""
    return 1 - MAGNET_COEFFICIENT * (magnet - REFERENCE_TEMPERATURE)


def derating(winding: Values, onset: Values, limit: Values) -> Values:
    """The share of peak current that a drive allows: 1 up to `onset`, falling to 0 at `limit`."""
    share = (limit - winding) / (limit - onset)
    return library(share).clip(share, 0.0, 1.0)


def hot_drag(housing: Values, onset: Values, slope: Values) -> Values:
    """The factor on Coulomb friction of a gear that expands into its fit above `onset`."""
    excess = housing - onset
    return 1 + slope * library(excess).clip(excess, 0.0, None)
