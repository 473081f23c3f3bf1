"""Where each damaged part would show, in orders: events per motor turn."""

from dataclasses import dataclass

from twin_node.model.config.sensors import Bearing, GearStage


@dataclass(frozen=True)
class Signature:
    """The impacts of one damaged part."""

    fault: str
    order: float
    slips: bool = True  # Rolling contact slips; teeth cannot.


@dataclass(frozen=True)
class Tone:
    """Orders of the raw signal at which a gear sounds even when healthy, and louder when worn."""

    fault: str
    name: str
    orders: tuple[float, ...]


def bearing_signatures(bearing: Bearing | None) -> list[Signature]:
    """The four parts of a bearing, at the orders of BPFO, BPFI, twice BSF, and FTF.

    The race orders are n·c and n·(s − c), for n elements, cage order c and shaft order s. On the
    motor shaft they add up to n, which gives c where it is not configured.
    """
    if bearing is None:
        return []
    cage = bearing.cage or bearing.outer_race / (bearing.outer_race + bearing.inner_race)
    return [
        Signature("outer_race", bearing.outer_race),
        Signature("inner_race", bearing.inner_race),
        Signature("rolling_element", bearing.rolling_element),
        Signature("cage", cage),
    ]


def gear_signatures(stages: tuple[GearStage, ...]) -> tuple[list[Signature], list[Tone]]:
    """The impacts of one damaged tooth on each gear, and each stage's tones."""
    signatures: list[Signature] = []
    tones: list[Tone] = []
    shaft = 1.0  # Turns of this stage's input per motor turn.
    for stage in stages:
        if stage.pinion_teeth and stage.wheel_teeth:
            mesh = shaft * stage.pinion_teeth
            output = mesh / stage.wheel_teeth
            parts = {"pinion": shaft, "wheel": output}
        elif stage.sun_teeth and stage.ring_teeth and stage.planets:
            output = shaft * stage.sun_teeth / (stage.sun_teeth + stage.ring_teeth)
            mesh = output * stage.ring_teeth
            planet_teeth = (stage.ring_teeth - stage.sun_teeth) / 2
            parts = {
                "sun_gear": stage.planets * mesh / stage.sun_teeth,
                "planet_gear": mesh / planet_teeth,
                "ring_gear": stage.planets * output,
            }
        else:  # Both lobes of the wave generator pass each tooth once a turn.
            signatures.append(Signature("strain_wave", 2 * shaft, slips=False))
            orders = (2 * shaft, 4 * shaft, 6 * shaft)
            tones.append(Tone("strain_wave", "twice-per-turn vibration", orders))
            break
        signatures += [Signature(part, order, slips=False) for part, order in parts.items()]
        sidebands = [mesh + k * order for order in parts.values() for k in (-2, -1, 1, 2)]
        tones.append(Tone("gear_mesh", "gear mesh", (mesh, 2 * mesh)))
        tones.append(Tone("gear_mesh", "gear mesh sidebands", tuple(sidebands)))
        shaft = output
    return signatures, tones
