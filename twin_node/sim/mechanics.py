"""One implicit step of a rotor that friction can hold and that drives a link through a gear."""

from dataclasses import dataclass

from twin_node.model.physics.arrays import Values, library
from twin_node.model.physics.friction import Friction
from twin_node.model.physics.gearbox import Gearbox

CREEP = 1e-4
"""rad/s at which the lubricant's drag per speed is taken at rest, where its √|v| term has none."""


@dataclass(frozen=True)
class Rotor:
    """The moving parts after a step."""

    position: Values  # rad
    velocity: Values  # rad/s
    torque: Values  # Nm passed to the link
    friction: Values  # Nm taken by friction, holding torque included


@dataclass(frozen=True)
class LinkResponse:
    """What the rotor needs to know of the link to see where a torque τ will take it."""

    position: Values  # rad, now
    coasting: Values  # rad/s after the step, if τ were zero
    mobility: Values  # rad/s more per Nm of τ


def advance(
    rotor: Rotor,
    link: LinkResponse,
    drive: Values,
    inertia: Values,
    friction: Friction,
    gear: Gearbox,
    dt: float,
) -> Rotor:
    """Solve J·(ω − ω₀)/dt = drive − friction − τ together with the gear's law for τ.

    The rotor stays exactly still if dry friction can supply the torque that this takes.
    """
    xp = library(drive)
    deflection = gear.deflection(rotor.position - link.position)
    held_twist = rotor.position - link.position - dt * link.coasting
    link_give = dt * link.mobility
    push = drive + inertia / dt * rotor.velocity

    held_torque = gear.torque(deflection, held_twist, link_give, dt)
    dry = friction.dry(rotor.velocity, rotor.torque)
    slips = abs(push - held_torque) > dry

    speed = abs(rotor.velocity) + CREEP
    impedance = inertia / dt + friction.lubricant(speed) / speed
    unloaded = (push - xp.sign(push - held_torque) * dry) / impedance
    slip_torque = gear.torque(
        deflection, held_twist + dt * unloaded, link_give + dt / impedance, dt
    )

    torque = xp.where(slips, slip_torque, held_torque)
    velocity = xp.where(slips, unloaded - slip_torque / impedance, 0.0)
    lost = push - torque - inertia / dt * velocity
    return Rotor(rotor.position + dt * velocity, velocity, torque, lost)
