"""Whether a robot walks, by its description and its data, and the keys that then follow."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from twin_node.model.urdf import Urdf
from twin_node.tools.commissioning.anatomy import Anatomy
from twin_node.tools.commissioning.support import Support, support
from twin_node.tools.commissioning.trial import Trial, misreading

_LEG_JOINT = re.compile(r"ankle|calf|tibia|knee", re.IGNORECASE)


@dataclass(frozen=True)
class Walking:
    """The evidence. What the torques show outweighs all else."""

    joints: tuple[str, ...]
    anatomy: Anatomy | None  # None without a URDF.
    contacts: tuple[str, ...] = ()  # The links whose contact is in the data.
    imu: bool = False  # Whether an IMU is.
    support: Support | None = None

    @classmethod
    def of(
        cls,
        urdf: Urdf | None,
        joints: Sequence[str],
        contacts: Sequence[str] = (),
        imu: bool = False,
    ) -> "Walking":
        return cls(tuple(joints), Anatomy.of(urdf, joints) if urdf else None, tuple(contacts), imu)

    def tried(self, urdf: Urdf | None, trial: Trial) -> "Walking":
        """With what this data shows."""
        found = None
        if urdf and self.anatomy and self.anatomy.limbs and (motors := trial.motion):
            gears = trial.robot.transmission
            motion = replace(
                motors,
                position=gears.joint_motion(motors.position),
                velocity=gears.joint_motion(motors.velocity),
                torque=gears.joint_torque(motors.torque),
            )
            found = support(urdf, trial.condition.config, self.anatomy.limbs, motion)
        return replace(self, imu=self.imu or trial.sent.imu, support=found)

    @property
    def legs(self) -> str | None:
        """Why it seems to have legs, whatever they are doing."""
        if not (body := self.anatomy):
            named = [name for name in self.joints if _LEG_JOINT.search(name)]
            return f"it has joints like {named[0]}" if len(named) > 1 else None
        if body.named:
            return f"its description has {len(body.limbs)} legs"
        clues = {
            "a floating joint": body.floats,
            "contact sensors": not set(self.contacts).isdisjoint(body.feet(self.contacts)),
            "an IMU": self.imu or body.imu_link(),
        }
        clue = next((words for words, holds in clues.items() if holds), None)
        if body.limbs and body.hanging and clue:
            return f"it has {len(body.limbs)} like limbs that reach down, and {clue}"
        return None

    @property
    def on_ground(self) -> str | None:
        """How its torques show that. Arms with a reversed effort push too, but steadily."""
        if not (self.support and self.support.on_ground and (self.legs or self.support.stepping)):
            return None
        return f"by their torques, its legs carry {self.support.carried:.0%} of its weight"

    @property
    def hung(self) -> bool:
        """Whether it has legs, and they carry only themselves."""
        return bool(self.legs and self.support and self.support.hung)

    @property
    def misfit(self) -> str | None:
        """What is wrong with its effort, if that neither holds up the robot nor the legs alone."""
        if not self.support or self.hung or not (wrong := misreading(self.support.scale)):
            return None
        return (
            f"If it was on the ground, then by its weight its effort {wrong}. Unless the URDF's "
            "masses are wrong, set each `torque_per_effort`."
        )

    @property
    def reason(self) -> str | None:
        """Why its base is taken to float, or None."""
        return self.on_ground or (None if self.hung else self.legs)

    @property
    def feet(self) -> list[str]:
        return self.anatomy.feet(self.contacts) if self.anatomy else []

    @property
    def leg_joints(self) -> set[str]:
        limbs = self.anatomy.limbs if self.anatomy else ()
        return {name for limb in limbs for name in limb.joints}
