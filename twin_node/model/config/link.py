"""One entry of `links` in `robot.yaml`. docs/corrections.md describes every key."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from twin_node.model.config.section import Number, Section, Stiffness
from twin_node.model.physics import beam

MATERIALS = {
    "aluminium": (69e9, 26e9),
    "aluminum": (69e9, 26e9),
    "steel": (205e9, 79e9),
    "titanium": (114e9, 43e9),
    "magnesium": (45e9, 17e9),
}
"""Young's and the shear modulus in Pa, for metals whose alloys are all within about 10% of them."""

THINNEST, WIDEST, LONGEST = 1e-5, 1.0, 20.0
"""Metres, of a section and of a link. Beyond the last two, millimetres were meant."""


def _metres(most: float) -> AfterValidator:
    def check(value: float) -> float:
        if abs(value) > most:
            raise ValueError(f"should be in metres, and at most {most:g}")
        return value

    return AfterValidator(check)


def _pascals(value: float) -> float:
    if not 1e6 <= value <= 2e12:
        raise ValueError("should be in Pa, such as 69e9 for 69 GPa")
    return value


def _both_ways(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else (given, given)


Size = Annotated[Number, Field(ge=THINNEST), _metres(WIDEST)]
Coordinate = Annotated[Number, _metres(LONGEST)]
Vector = tuple[Coordinate, Coordinate, Coordinate]
Modulus = Annotated[Number, AfterValidator(_pascals)]


class Tube(Section):
    diameter: Size  # Outside.
    wall: Size | None = None  # Solid without it.

    @model_validator(mode="after")
    def _fits(self) -> "Tube":
        if 2 * (self.wall or 0) > self.diameter:
            raise ValueError("`wall` must not exceed half of `diameter`")
        return self


class Box(Section):
    width: Size  # Outside.
    height: Size
    wall: Size | None = None

    @model_validator(mode="after")
    def _fits(self) -> "Box":
        if 2 * (self.wall or 0) > min(self.width, self.height):
            raise ValueError("`wall` must not exceed half of `width` or of `height`")
        return self


class LinkConfig(Section):
    """A link of the URDF as a uniform beam."""

    tube: Tube | None = None
    box: Box | None = None
    material: Literal["aluminium", "aluminum", "steel", "titanium", "magnesium"] | None = None
    youngs_modulus: Modulus | None = None
    shear_modulus: Modulus | None = None
    bending_stiffness: (
        Annotated[tuple[Stiffness, Stiffness], BeforeValidator(_both_ways)] | None
    ) = None
    torsional_stiffness: Stiffness | None = None
    rigid: bool = False
    ends: tuple[Vector, Vector] | None = None  # In the link's frame, from its root to its tip.
    width_axis: Vector | None = None

    @model_validator(mode="after")
    def _consistent(self) -> "LinkConfig":
        shaped, direct = self.tube or self.box, self.bending_stiffness or self.torsional_stiffness
        ways = sum(map(bool, (self.tube, self.box, direct, self.rigid)))
        if ways > 1 or not (ways or self.ends):
            raise ValueError(
                "give one of `tube`, `box`, `bending_stiffness` and `torsional_stiffness`, or "
                "`rigid: true`"
            )
        if shaped and bool(self.material) == bool(self.youngs_modulus):
            raise ValueError("a `tube` or `box` needs either `material` or `youngs_modulus`")
        if not shaped and (self.material or self.youngs_modulus or self.shear_modulus):
            raise ValueError("a material or a modulus is only for a `tube` or `box`")
        if self.width_axis and not any(self.width_axis):
            raise ValueError("`width_axis` must not be zero")
        return self

    @property
    def section(self) -> beam.CrossSection | None:
        """None if it is rigid or has only `ends`. A stiffness that is not given is infinite."""
        if self.bending_stiffness or self.torsional_stiffness:
            bending = self.bending_stiffness or (math.inf, math.inf)
            return beam.CrossSection(bending, self.torsional_stiffness or math.inf)
        young = self.youngs_modulus or math.nan
        young, shear = MATERIALS.get(self.material or "", (young, young / (2 + 2 * beam.POISSON)))
        moduli = young, self.shear_modulus or shear
        if tube := self.tube:
            return beam.tube(tube.diameter, tube.wall or tube.diameter / 2, *moduli)
        if box := self.box:
            wall = box.wall or min(box.width, box.height) / 2
            return beam.box(box.width, box.height, wall, *moduli)
        return None
