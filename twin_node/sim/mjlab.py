"""The ageing actuator for mjlab. docs/simulator.md is the manual."""

import math
from dataclasses import dataclass, field
from typing import Any

import mujoco
from mjlab.actuator import ActuatorCmd, IdealPdActuator, IdealPdActuatorCfg
from mjlab.utils.spec import create_motor_actuator
from torch import Tensor

from twin_node.common.errors import TwinError
from twin_node.sim.actuator import Actuator
from twin_node.sim.joint_group import JointGroup, Targets, stacked_latent
from twin_node.sim.link_inertia import link_inertias
from twin_node.sim.plain import plain

__all__ = ["AgeingActuator", "AgeingActuatorCfg", "latent"]


@dataclass(kw_only=True)
class AgeingActuatorCfg(IdealPdActuatorCfg):  # type: ignore[misc]
    """PD control of geared joints that age. `effort_limit` bounds the command to the motor."""

    spec: Any
    """A `Spec`. It is kept as nested dicts."""
    population: Any = None
    """A `Population`, from which each reset draws new units and ages."""
    link_inertia: float | None = None
    """kg·m², no more than any of the links has. By default each link's is taken from the model."""
    armature: float | None = None
    """kg·m² of the spec's rotor that MuJoCo carries on the link instead, for light links."""
    options: dict[str, Any] = field(default_factory=dict)
    """Further keywords of `Actuator`, such as `time_compression`."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, plain(value) if name in ("spec", "population") else value)

    def build(
        self, entity: Any, target_ids: list[int], target_names: list[str]
    ) -> "AgeingActuator":
        """Raises `TwinError` for settings that the spec would double, and for other targets."""
        if twice := [x for x in ("frictionloss", "viscous_damping") if getattr(self, x)]:
            raise TwinError(f"{', '.join(twice)} would count twice: set it in the `spec` instead")
        if self.transmission_type != "joint":
            raise TwinError("an ageing actuator drives joints, not tendons or sites")
        return AgeingActuator(self, entity, target_ids, target_names)


class AgeingActuator(IdealPdActuator):  # type: ignore[misc]
    """Owns the rotors and gears, and gives MuJoCo the torque on the links."""

    group: JointGroup

    @property
    def model(self) -> Actuator:
        """The batch, with its `age`, `condition` and `read()`."""
        return self.group.actuator

    def edit_spec(self, spec: mujoco.MjSpec, target_names: list[str]) -> None:
        for name in target_names:
            # A limit here would clip the gear's torque, which an impact takes beyond the motor's.
            self._mjs_actuators.append(create_motor_actuator(spec, name, effort_limit=math.inf))
            joint = spec.joint(name)
            joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
            joint.armature = self.cfg.armature or 0.0
            joint.frictionloss = joint.damping[:] = 0.0

    def initialize(self, mj_model: mujoco.MjModel, model: Any, data: Any, device: str) -> None:
        super().initialize(mj_model, model, data, device)
        cfg, joints = self.cfg, self.entity.indexing.joint_ids[self.target_ids].tolist()
        inertias = link_inertias(mj_model, [mj_model.joint(j).name for j in joints])
        self.group = JointGroup(
            self.target_names,
            data.nworld,
            mj_model.opt.timestep,
            device,
            spec=cfg.spec,
            link_inertia=list(inertias.values()) if cfg.link_inertia is None else cfg.link_inertia,
            stiffness=self.stiffness,
            armature=cfg.armature or 0.0,
            population=cfg.population,
            options=cfg.options,
        )
        self._after_reset = False
        self._postponed: ActuatorCmd | None = None

    def reset(self, env_ids: Tensor | slice | None = None) -> None:
        super().reset(env_ids)
        self.group.reset(env_ids)
        self._after_reset, self._postponed = True, None

    def compute(self, cmd: ActuatorCmd) -> Tensor:
        """The torque on the links.

        After any reset mjlab calls this once more for all environments, with no physics step. Such
        a call holds the last torque, and `update` makes up for it if a step follows after all.
        """
        if self._after_reset:
            self._after_reset, self._postponed = False, cmd
        else:
            self._step(cmd)
        torque: Tensor = self.model.rotor.torque
        return torque

    def update(self, dt: float) -> None:
        if self._postponed is not None:
            self._step(self._postponed)

    def _step(self, cmd: ActuatorCmd) -> None:
        targets = Targets(cmd.position_target, cmd.velocity_target, cmd.effort_target)
        self.group.step(targets, cmd.pos, cmd.vel, self.stiffness, self.damping, self.force_limit)
        self._postponed = None


def latent(env: Any, asset_name: str = "robot", part: str = "published") -> Tensor:
    """An observation term: five numbers for each ageing joint, in the entity's order of joints.

    `part` is "published", "true" or "confidence". Raises `TwinError` if no joint ages.
    """
    asset = env.scene[asset_name]
    groups = [each.group for each in asset.actuators if isinstance(each, AgeingActuator)]
    return stacked_latent(groups, asset.joint_names, part)
