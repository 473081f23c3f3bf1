"""A link as a uniform cantilever, by Timoshenko's beam theory.

Under any load at its tip, a beam of length L yields exactly as these springs at its middle do: L/EI
about each axis of its section, L/GJ about its own, and L³/12EI + L/κGA across it. Its stretch is
left out, being some thousand times smaller.
"""

import math
from dataclasses import dataclass

POISSON = 0.3
"""Poisson's ratio, as of most metals."""


@dataclass(frozen=True)
class CrossSection:
    """Pairs are for a load along the section's height, and for one along its width."""

    bending: tuple[float, float]  # EI, N·m²
    torsion: float  # GJ, N·m²
    shear: tuple[float, float] = (math.inf, math.inf)  # κGA, N

    def turning(self, length: float) -> tuple[float, float, float]:
        """rad/Nm about the width, the height and the length."""
        return length / self.bending[0], length / self.bending[1], length / self.torsion

    def shifting(self, length: float) -> list[float]:
        """m/N along the height and the width."""
        pairs = zip(self.bending, self.shear, strict=True)
        return [length**3 / (12 * bending) + length / shear for bending, shear in pairs]


def tube(diameter: float, wall: float, young: float, shear: float) -> CrossSection:
    """κ is Cowper's, from 0.53 for a thin wall to 0.89 for a rod."""
    bore = (1 - 2 * wall / diameter) ** 2  # Its share of the outline's area.
    area, moment = (
        math.pi / 4 * diameter**2 * (1 - bore),
        math.pi / 64 * diameter**4 * (1 - bore**2),
    )
    kappa = 6 * (1 + POISSON) / (7 + 6 * POISSON + (20 + 12 * POISSON) * bore / (1 + bore) ** 2)
    return CrossSection((young * moment,) * 2, 2 * shear * moment, (kappa * shear * area,) * 2)


def box(width: float, height: float, wall: float, young: float, shear: float) -> CrossSection:
    """J is Bredt's plus the walls' own, which is within 4% even for a solid bar."""

    def moment(across: float, along: float) -> float:
        return (across * along**3 - (across - 2 * wall) * (along - 2 * wall) ** 3) / 12

    def webs(across: float, along: float) -> float:
        return min(2 * wall, 5 / 6 * across) * along

    enclosed, perimeter = (width - wall) * (height - wall), 2 * (width + height - 2 * wall)
    return CrossSection(
        (young * moment(width, height), young * moment(height, width)),
        shear * (4 * enclosed**2 * wall / perimeter + perimeter * wall**3 / 3),
        (shear * webs(width, height), shear * webs(height, width)),
    )


def root_share(centre: float) -> tuple[float, float]:
    """The share of a link's mass that acts before its springs, and that share's first moment.

    Places are shares of the length. The link is taken for a uniform beam, with a lump at one end
    that puts its centre of mass at `centre`. A uniform load bends the tip exactly as two halves
    do that act at 1/6 and 5/6, one on each side of the springs: its consistent nodal loads.
    """
    within = min(max(centre, 0.0), 1.0)
    uniform, lump = 2 * min(within, 1 - within), max(1 - 2 * within, 0.0)
    return uniform / 2 + lump, uniform / 12 + min(centre, 0.0)
