"""A motor, seen from the joint's side of the gear, and the bus that feeds it.

    τ = kt·I        V = R·I + kt·ω

Inductance is left out: the current settles far faster than a control cycle.
"""

from dataclasses import dataclass

from twin_node.model.physics.arrays import Values, library
from twin_node.model.physics.heat import (
    REFERENCE_TEMPERATURE,
    derating,
    resistance_ratio,
    torque_constant_ratio,
)

OVERSPEED = 1.25
"""No-load speed over the top speed, up to which a motor is taken to have its peak torque."""


@dataclass(frozen=True)
class Motor:
    """Data-sheet values at the reference temperature, for one joint or for an array of them."""

    torque_constant: Values  # kt, joint Nm/A, and so V per joint rad/s
    resistance: Values  # R, Ω
    peak_current: Values  # A
    derating_onset: Values  # °C of the winding
    winding_limit: Values  # °C at which the drive gives no current

    def at(self, winding: Values, magnet: Values) -> "Motor":
        """This motor at other temperatures."""
        return Motor(
            self.torque_constant * torque_constant_ratio(magnet),
            self.resistance * resistance_ratio(winding),
            self.peak_current * derating(winding, self.derating_onset, self.winding_limit),
            self.derating_onset,
            self.winding_limit,
        )

    def current(self, wanted: Values, velocity: Values, voltage: Values) -> Values:
        """The current nearest to `wanted` within the torque-speed envelope and the drive's peak."""
        clip, back_emf = library(wanted).clip, self.torque_constant * velocity
        lowest, highest = -voltage - back_emf, voltage - back_emf
        possible = clip(wanted, lowest / self.resistance, highest / self.resistance)
        return clip(possible, -self.peak_current, self.peak_current)

    def copper_loss(self, current: Values) -> Values:
        """I²R, in W."""
        return self.resistance * current**2


@dataclass(frozen=True)
class Servo:
    """A motor that is driven by its voltage, with no current loop: τ = Kv·(V − ke·ω)."""

    torque_per_volt: Values  # Kv = kt/R, Nm/V
    back_emf: Values  # ke, V·s/rad

    def warmed(self, winding: Values, magnet: Values) -> "Servo":
        """This servo with its winding and its magnets so many K warmer."""
        flux = torque_constant_ratio(REFERENCE_TEMPERATURE + magnet)
        resistance = resistance_ratio(REFERENCE_TEMPERATURE + winding)
        return Servo(self.torque_per_volt * flux / resistance, self.back_emf * flux)

    def torque(self, voltage: Values, velocity: Values) -> Values:
        """In Nm. With the torque off no current flows: give zero for both."""
        return self.torque_per_volt * (voltage - self.back_emf * velocity)


def envelope(speed: Values) -> Values:
    """For a motor of unknown constants: the share of peak torque at a share of top speed."""
    return library(speed).clip((OVERSPEED - abs(speed)) / (OVERSPEED - 1), 0.0, 1.0)


def bus_voltage(open_circuit: Values, source_resistance: Values, power: Values) -> Values:
    """The voltage V = V₀ − Rs·P/V of a supply that delivers `power` P.

    It stops at V₀/2, where the supply gives the most that it can. Braking power is dumped.
    """
    clip = library(power).clip
    margin = open_circuit**2 - 4 * source_resistance * clip(power, 0.0, None)
    return (open_circuit + clip(margin, 0.0, None) ** 0.5) / 2
