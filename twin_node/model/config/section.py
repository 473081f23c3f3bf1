"""What every section of `robot.yaml` has in common."""

from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not yes or no")
    return value


Number = Annotated[float, BeforeValidator(_not_a_flag)]
Positive = Annotated[Number, Field(gt=0)]
Stiffness = Annotated[Number, Field(ge=1e-3, le=1e15)]  # Of anything from a toy to granite.
Name = Annotated[str, Field(min_length=1)]
Topic = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]


class Section(BaseModel):
    """An immutable mapping that refuses unknown keys and non-finite numbers."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,  # A section is compiled once, within the whole, and not also by itself.
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given  # `elbow:` alone means "all defaults".
        known = list(cls.model_fields)
        for key in given:
            if key not in known:
                near = get_close_matches(str(key), known, n=1)
                hint = f"did you mean `{near[0]}`?" if near else f"known: {', '.join(known)}"
                raise ValueError(f"unknown key `{key}`; {hint}")
        return given
