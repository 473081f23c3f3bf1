"""What the actuator classes for Isaac Lab and mjlab share: all that needs neither framework."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from twin_node.common.errors import TwinError
from twin_node.sim.actuator import Actuator
from twin_node.sim.backend import map_leaves
from twin_node.sim.plain import restored
from twin_node.sim.population import Population
from twin_node.sim.published import Latent
from twin_node.sim.spec import Spec

LOAD_GAIN = 0.25
"""The load observer's gain per step, over the link's share of the joint's inertia. With more, the
wind-up settles sooner, but the gear rings against a link that is far heavier than assumed."""

SOFT = 0.2
"""The share of the PD loop's compliance that the step may add to the gear's without a warning."""

JUMP = 0.02
"""rad by which a link may outrun its speed in a step. Beyond that it was moved, or it wrapped."""

CHATTER_TORQUE, CHATTER_STEPS, CHATTER_SHARE = 0.05, 8, 0.01
"""An unstable joint reverses more than this share of its peak torque in so many steps running, in
this share of the environments. One bad contact among thousands must not end a training run."""

CHECK_STEPS = 20
"""Steps between looks at the chatter, since each look waits for the GPU."""


class Targets(NamedTuple):
    """A framework's commands. Each is (environments, joints)."""

    position: Tensor  # rad
    velocity: Tensor  # rad/s
    effort: Tensor  # Nm of feedforward


class JointGroup:
    """An `Actuator` under PD control, on links of which only the positions and speeds are known.

    The loop is closed in the drive, on the motor's encoder. So the spec's delay and jitter hold
    back the targets, and not the feedback. `armature` is the part of the rotor's inertia that the
    engine carries on the link instead, and `stiffness` the nominal PD gain. `spec` and `population`
    may be as `plain` gives them, and `options` go to the `Actuator`.
    Raises `TwinError` for settings that do not fit the joints, or a link too light for the step.
    """

    def __init__(
        self,
        names: Sequence[str],
        environments: int,
        dt: float,
        device: str,
        *,
        spec: Spec | Mapping[str, Any],
        link_inertia: Any,
        stiffness: Any,
        armature: Any = 0.0,
        population: Population | Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.names, self._shape = list(names), (environments, len(names))
        kind: Spec = restored(Spec, spec)
        for setting in (kind, link_inertia, armature):
            map_leaves(self._check_fit, setting)

        def full(values: Any) -> Tensor:
            return torch.as_tensor(values, dtype=torch.float32, device=device).expand(self._shape)

        rotor, link, moved = full(kind.rotor_inertia), full(link_inertia), full(armature)
        self._check_inertias(rotor, link, moved, full(stiffness), dt)
        self._inertia = link + moved
        self._load_gain = LOAD_GAIN * self._inertia / (link + rotor)
        peak = np.multiply(kind.motor.torque_constant, kind.motor.peak_current)
        self._chatter_torque = CHATTER_TORQUE * full(peak)

        prompt = replace(kind.drive, delay=0.0, jitter=0.0)
        # Drawn from PyTorch's stream, so that the framework's seed governs and groups differ.
        options = {"seed": int(torch.randint(2**31, ())), **(options or {})}
        if options.get("servo"):
            raise TwinError("`options` cannot hold a `servo`: the PD gains close the position loop")
        try:
            self.actuator = Actuator(
                replace(
                    kind, drive=prompt, rotor_inertia=np.subtract(kind.rotor_inertia, armature)
                ),
                self._shape,
                dt,
                population=None if population is None else restored(Population, population),
                device=device,
                **options,
            )
        except TypeError as error:
            raise TwinError(f"`options` do not suit an Actuator: {error}") from error

        self._delay, self._jitter = full(kind.drive.delay) / dt, full(kind.drive.jitter) / dt
        depth = math.ceil((self._delay + self._jitter).max()) + 1
        self._lags = torch.arange(depth, device=device).reshape(-1, 1, 1, 1)
        self._targets = torch.zeros((depth, len(Targets._fields), *self._shape), device=device)
        self._random = torch.Generator(device).manual_seed(options["seed"] + 1)

        self._position = self._velocity = self._load = self._chatter = full(0)
        self._unstable = full(0) > 0
        self._just_reset = torch.ones((environments, 1), dtype=torch.bool, device=device)
        self._steps = 0
        self.wanted: Tensor = full(0)  # Nm that the PD law asked for in the last step.
        self.command: Tensor = full(0)  # The same, within the effort limit.

    # Learners step in inference mode. What is made there can be changed in place only there.
    @torch.inference_mode()
    def reset(self, env_ids: Any = None) -> None:
        """Draw new units for these environments, or all. The next step finds their position.

        Both frameworks reset their actuators before they move the joints.
        """
        if env_ids is None or isinstance(env_ids, slice):
            env_ids = np.arange(self._shape[0])[env_ids or slice(None)]
        rows = torch.as_tensor(env_ids, device=self._just_reset.device).long()
        self.actuator.reset(rows)
        self._just_reset[rows] = True

    @torch.inference_mode()
    def step(
        self,
        targets: Targets,
        position: Tensor,
        velocity: Tensor,
        stiffness: Tensor,
        damping: Tensor,
        effort_limit: Tensor,
    ) -> Tensor:
        """The torque on each link over the next physics step, in Nm.

        Raises `TwinError` if a joint has become numerically unstable.
        """
        # An environment that diverged is reset by its framework, but averages outlast a reset.
        position, velocity = (x.nan_to_num(0.0, 0.0, 0.0) for x in (position, velocity))
        self._follow_links(position, velocity)
        goal, sensed = self._delayed(targets, position, velocity), self.actuator.read()
        self.wanted = (
            stiffness * (goal.position - sensed.position)
            + damping * (goal.velocity - sensed.velocity)
            + goal.effort
        )
        self.command = self.wanted.clip(-effort_limit, effort_limit)
        before = self.actuator.rotor.torque
        torque: Tensor = self.actuator.step(
            self.command, position, velocity, link_inertia=self._inertia, link_load=self._load
        )
        self._just_reset.fill_(False)
        self._watch(before, torque)
        return torque

    @torch.inference_mode()
    def latent(self) -> Latent:
        return self.actuator.latent()

    def _follow_links(self, position: Tensor, velocity: Tensor) -> None:
        """Carry the rotors along with links that were moved, and observe the load on the others.

        Without the load, a step's wind-up would be too large by load × dt² / link inertia.
        """
        rotor, dt = self.actuator.rotor, self.actuator.dt
        jump = position - self._position - dt * velocity
        jumped = jump.abs() > JUMP + dt * (velocity.abs() + self._velocity.abs())
        self.actuator.rotor = replace(
            rotor,
            position=torch.where(self._just_reset, position, rotor.position + jumped * jump),
            velocity=torch.where(self._just_reset | jumped, velocity, rotor.velocity),
        )
        load = rotor.torque - self._inertia * (velocity - self._velocity) / dt
        load = torch.where(jumped, self._load, self._load.lerp(load, self._load_gain))
        self._load = torch.where(self._just_reset, 0.0, load)
        self._position, self._velocity = position, velocity

    def _delayed(self, targets: Targets, position: Tensor, velocity: Tensor) -> Targets:
        """The targets as they arrive. Those of the first step may still be the last episode's."""
        line = torch.cat([torch.stack(targets)[None], self._targets[:-1]])
        idle = torch.stack([position, velocity, torch.zeros_like(position)])
        self._targets = torch.where(self._just_reset, idle, line)
        draw = torch.rand(self._shape, generator=self._random, device=position.device)
        weights = (1 - (self._delay + self._jitter * draw - self._lags).abs()).clip(min=0)
        return Targets(*(weights * self._targets).sum(0))

    def _watch(self, before: Tensor, torque: Tensor) -> None:
        """An explicit step that is too long makes the torque change sign in every step."""
        reverses = (before * torque < 0) & (torque.abs() > self._chatter_torque)
        self._chatter = (self._chatter + 1) * reverses
        self._unstable |= self._chatter >= CHATTER_STEPS
        self._steps += 1
        if self._steps % CHECK_STEPS:
            return
        wrong = self._named(self._unstable.float().mean(0) >= CHATTER_SHARE)
        self._unstable.fill_(False)
        if wrong:
            raise TwinError(
                f"{wrong}: unstable at a step of {self.actuator.dt:g} s. Lower `link_inertia`, "
                "which must not exceed the link's own, or the PD gains, or the step"
            )

    def _named(self, joints: Tensor) -> str:
        return ", ".join(name for name, on in zip(self.names, joints.tolist(), strict=True) if on)

    def _check_inertias(
        self, rotor: Tensor, link: Tensor, armature: Tensor, stiffness: Tensor, dt: float
    ) -> None:
        if wrong := self._named(~((link > 0) & link.isfinite()).all(0)):
            raise TwinError(f"{wrong}: `link_inertia` must be a positive number of kg·m²")
        if wrong := self._named(~((armature >= 0) & (armature <= rotor / 2)).all(0)):
            raise TwinError(
                f"{wrong}: `armature` is taken out of the spec's `rotor_inertia`, and must be "
                "between 0 and half of it"
            )
        # Until the observer has found a load, the gear yields to it by dt² / inertia.
        lacking = stiffness * dt**2 - link
        if wrong := self._named((lacking > armature).any(0)):
            raise TwinError(
                f"{wrong}: too light for a step of {dt:g} s, at which the gear would be softer "
                f"than the PD loop. Give an `armature` above {lacking.max():.2g} kg·m², such as a "
                "fifth of the spec's `rotor_inertia`, or shorten the step"
            )
        give = dt**2 / (link + armature)
        if soft := self._named((stiffness * give > SOFT).any(0)):
            warnings.warn(
                f"{soft}: at a step of {dt:g} s the gear yields to a sudden load by up to "
                f"{1e3 * give.max():.2g} mrad/Nm too much. Shorten the step, or raise `armature`",
                stacklevel=2,
            )

    def _check_fit(self, values: Any) -> Any:
        if np.shape(values) not in ((), (1,), self._shape[1:], self._shape):
            raise TwinError(
                f"a setting has the shape {tuple(np.shape(values))}: give one number, or one for "
                f"each of {', '.join(self.names)}"
            )
        return values


def stacked_latent(groups: Iterable[JointGroup], joints: Sequence[str], part: str) -> Tensor:
    """One `part` of the groups' `Latent`: (environments, 5 × joints), in the order of `joints`."""
    if part not in Latent._fields:
        raise TwinError(f"a latent's part is one of {', '.join(Latent._fields)}, not {part!r}")
    found: dict[str, Tensor] = {}
    for group in groups:
        found.update(zip(group.names, getattr(group.latent(), part).unbind(1), strict=True))
    if not found:
        raise TwinError("this asset has no latent: none of its actuators is an AgeingActuator")
    return torch.cat([found[name] for name in joints if name in found], dim=1)
