"""The ageing actuator for Isaac Lab 2.3 and 3.0. docs/simulator.md is the manual.

Like Isaac Lab's own modules, import it after the app has been launched.
"""

from dataclasses import MISSING
from typing import Any

from isaaclab.actuators import IdealPDActuator, IdealPDActuatorCfg
from isaaclab.sim import SimulationContext
from isaaclab.utils.configclass import configclass
from isaaclab.utils.string import resolve_matching_names_values
from torch import Tensor

from twin_node.common.errors import TwinError
from twin_node.sim.actuator import Actuator
from twin_node.sim.joint_group import JointGroup, Targets, stacked_latent
from twin_node.sim.link_inertia import link_inertias
from twin_node.sim.plain import plain

__all__ = ["AgeingActuator", "AgeingActuatorCfg", "latent", "link_inertias"]

NO_FRICTION = 1e-9
"""Nm·s/rad of viscous friction. With none at all, PhysX falls back on its old friction model, whose
coefficient the URDF importer has set from `<dynamics friction>`."""

NO_LIMIT = 1e9
"""Nm. A limit in the engine would clip the gear's torque, which exceeds the motor's in impacts."""

_ENGINE = {"friction": 0, "dynamic_friction": 0, "viscous_friction": NO_FRICTION}


class AgeingActuator(IdealPDActuator):  # type: ignore[misc]
    """Owns the rotors and gears, and gives the engine the torque on the links.

    `computed_effort` and `applied_effort` are the motor's command, before and after its limit.
    Raises `TwinError` for a joint without a link inertia, or settings that the spec would double.
    """

    def __init__(self, cfg: "AgeingActuatorCfg", *args: Any, **kwargs: Any) -> None:
        if twice := [name for name, value in _ENGINE.items() if getattr(cfg, name) != value]:
            raise TwinError(f"{', '.join(twice)} would count twice: set it in the `spec` instead")
        if unset := [x for x in ("stiffness", "damping", "armature") if getattr(cfg, x) is None]:
            raise TwinError(f"{', '.join(unset)}: give a number, since None takes the asset's own")
        super().__init__(cfg, *args, **kwargs)
        self.group = JointGroup(
            self.joint_names,
            self._num_envs,
            SimulationContext.instance().get_physics_dt(),
            self._device,
            spec=cfg.spec,
            link_inertia=_by_joint(cfg.link_inertia, self.joint_names),
            stiffness=self.stiffness,
            armature=_by_joint(cfg.armature, self.joint_names),
            population=cfg.population,
            options=cfg.options,
        )

    @property
    def model(self) -> Actuator:
        """The batch, with its `age`, `condition` and `read()`."""
        return self.group.actuator

    def reset(self, env_ids: Any = None) -> None:
        self.group.reset(env_ids)

    def compute(self, control_action: Any, joint_pos: Tensor, joint_vel: Tensor) -> Any:
        action, group = control_action, self.group
        targets = Targets(action.joint_positions, action.joint_velocities, action.joint_efforts)
        renamed = hasattr(self, "actuator_effort_limit")  # In 3.0.
        limit = self.actuator_effort_limit if renamed else self.effort_limit
        torque = group.step(targets, joint_pos, joint_vel, self.stiffness, self.damping, limit)
        self.computed_effort, self.applied_effort = group.wanted, group.command
        action.joint_positions, action.joint_velocities, action.joint_efforts = None, None, torque
        return action


@configclass
class AgeingActuatorCfg(IdealPDActuatorCfg):  # type: ignore[misc]
    """PD control of geared joints that age. The effort limit bounds the command to the motor."""

    class_type: type = AgeingActuator

    spec: Any = MISSING
    """A `Spec`. It is kept as nested dicts."""
    link_inertia: Any = MISSING
    """kg·m², no more than the link has: a number, or a dict by joint such as `link_inertias`'."""
    population: Any = None
    """A `Population`, from which each reset draws new units and ages."""
    armature: Any = 0.0
    """kg·m² of the spec's rotor that the engine carries on the link instead, for light links."""
    options: dict[str, Any] = {}
    """Further keywords of `Actuator`, such as `time_compression`."""

    # `None` would leave the asset's own values in the engine.
    friction: float = 0.0
    dynamic_friction: float = 0.0
    viscous_friction: float = NO_FRICTION

    def __post_init__(self) -> None:
        # 2.3 lifts the engine's limit by itself, and has no such field.
        if getattr(self, "joint_effort_limit", 0) is None and self.effort_limit_sim is None:
            self.joint_effort_limit = NO_LIMIT

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, plain(value) if name in ("spec", "population") else value)


def latent(env: Any, asset_name: str = "robot", part: str = "published") -> Tensor:
    """An observation term: five numbers for each ageing joint, in the articulation's order.

    `part` is "published", "true" or "confidence". Raises `TwinError` if no joint ages.
    """
    asset = env.scene[asset_name]
    groups = [each.group for each in asset.actuators.values() if isinstance(each, AgeingActuator)]
    return stacked_latent(groups, asset.joint_names, part)


def _by_joint(inertia: Any, names: list[str]) -> Any:
    """A dict may name other groups' joints too. A joint that it leaves out gets zero."""
    if isinstance(inertia, dict):
        _, found, values = resolve_matching_names_values(inertia, names, strict=False)
        return [dict(zip(found, values, strict=True)).get(name, 0.0) for name in names]
    return 0.0 if inertia is None or isinstance(inertia, type(MISSING)) else inertia
