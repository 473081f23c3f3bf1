"""One entry of `transmissions` in `robot.yaml`."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from twin_node.model.config.section import Name, Number, Section

WORST_CONDITION = 1e3
"""Of the matrix, once each row is scaled to its largest entry. A differential has 1; beyond this,
the motors turn so nearly alike that a torque's noise would swamp its split between them."""

Ratio = Annotated[Number, Field(ge=-1e9, le=1e9)]


class TransmissionConfig(Section):
    """Some joints, and as many motors that drive them together."""

    joints: Annotated[tuple[Name, ...], Field(min_length=1)]
    matrix: tuple[tuple[Ratio, ...], ...]  # Motor turns per joint turn: a row for each motor.
    motors: tuple[Name, ...] = ()
    effort: Literal["joint", "motor"] = "joint"  # Whose torque the driver reports.

    @model_validator(mode="after")
    def _consistent(self) -> "TransmissionConfig":
        count = len(self.joints)
        for key, names in (("joints", self.joints), ("motors", self.motors)):
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"`{key}` has `{twice[0]}` twice")
        if len(self.matrix) != count or any(len(row) != count for row in self.matrix):
            raise ValueError(
                f"`matrix` must be {count} by {count}: a row for each motor, a column for each "
                "joint, and as many motors as joints"
            )
        if self.motors and len(self.motors) != count:
            raise ValueError(f"`motors` needs {count} names, one for each row of `matrix`")
        import numpy as np  # Late, since `twin status` needs it for nothing else.

        largest = np.abs(self.matrix).max(axis=1, keepdims=True)
        if not largest.all() or np.linalg.cond(self.matrix / largest) > WORST_CONDITION:
            raise ValueError(
                "`matrix` is singular, or nearly: the motors' angles do not fix the joints'"
            )
        return self

    @property
    def rows(self) -> dict[str, int]:
        """By joint: the row of the motor that is listed under its name.

        That is the row of the same number, unless some motor would then not move its joint.
        """
        if all(row[i] for i, row in enumerate(self.matrix)):
            return {name: i for i, name in enumerate(self.joints)}
        import numpy as np
        from scipy.optimize import linear_sum_assignment

        with np.errstate(divide="ignore"):
            rows = linear_sum_assignment(-np.log(np.abs(self.matrix)).T)[1]
        return dict(zip(self.joints, rows.tolist(), strict=True))
