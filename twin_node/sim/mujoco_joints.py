"""Chosen hinges of a MuJoCo model, without the drives that the model gives them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from twin_node.common.errors import TwinError
from twin_node.common.signals import Array
from twin_node.sim.servo import CurrentLoop

OFF_GROUP = 30
"""The last actuator group that MuJoCo can disable. The replaced actuators join it for a step."""

BY_DOF = ("dof_armature", "dof_frictionloss", "dof_damping", "dof_dampingpoly")
BY_ACTUATOR = ("actuator_armature", "actuator_damping", "actuator_dampingpoly")
"""What the simulated actuator brings itself. Older versions of MuJoCo lack some of these."""


def physics_engine() -> Any:
    """MuJoCo, which is an extra. Raises `TwinError` if it is not installed."""
    try:
        import mujoco
    except ImportError:
        raise TwinError("this simulation needs MuJoCo: pip install mujoco") from None
    return mujoco


class Joints:
    """The hinges `names` in each of the `worlds`, which are the `MjData` of one model.

    Arrays are (worlds, joints) if `batched`, and otherwise (joints,). Raises `TwinError`.
    """

    def __init__(
        self, model: Any, worlds: list[Any], names: Sequence[str] | None, batched: bool
    ) -> None:
        self.model, self._worlds = model, worlds
        kinds = physics_engine().mjtTrn
        direct = np.isin(
            model.actuator_trntype, [int(kinds.mjTRN_JOINT), int(kinds.mjTRN_JOINTINPARENT)]
        )
        driven = np.where(direct, model.actuator_trnid[:, 0], -1)
        ids = _hinges(model, names, driven)
        self.names = tuple(model.joint(i).name for i in ids)
        self.shape = (len(worlds), len(ids)) if batched else (len(ids),)
        self._places, self._dofs = model.jnt_qposadr[ids], model.jnt_dofadr[ids]
        self._columns, self._actuators = np.nonzero(np.equal.outer(ids, driven))
        self._gears = model.actuator_gear[self._address("actuator_outadr"), 0]
        self._controls = self._address("actuator_ctrladr")
        self._kind = self._actuator_kind()
        self._unit = np.eye(model.nv)[self._dofs]

    def position(self) -> Array:
        return np.array([data.qpos[self._places] for data in self._worlds]).reshape(self.shape)

    def velocity(self) -> Array:
        return np.array([data.qvel[self._dofs] for data in self._worlds]).reshape(self.shape)

    def loop(self) -> CurrentLoop | None:
        """The gains of the model's position actuators, if every joint has one."""
        if self._kind != "position":
            return None
        _, kp, kd = -self.model.actuator_biasprm[self._actuators, :3].T * self._gears**2
        return CurrentLoop(kp, kd)

    def control(self, position: bool) -> Array:
        """`data.ctrl` as each joint's goal or torque. Raises `TwinError` if it is not that."""
        wanted = "position" if position else "motor"
        if self._kind != wanted:
            raise TwinError(
                f"data.ctrl is the command only if every joint has one plain <{wanted}> actuator: "
                f"give step() the {'positions' if position else 'torques'}"
            )
        model, own = self.model, self._controls
        ctrl = np.array([data.ctrl[own] for data in self._worlds]).reshape(self.shape)
        limited = np.clip(ctrl, *model.actuator_ctrlrange[own].T)
        ctrl = np.where(model.actuator_ctrllimited[own], limited, ctrl)
        gain = model.actuator_gainprm[self._actuators, 0]
        command: Array = ctrl / self._gears if position else ctrl * gain * self._gears
        return command

    @contextmanager
    def bare(self) -> Iterator[None]:
        """Within this the joints have no drive of their own. Afterwards all is as it was."""
        model, dofs, own = self.model, self._dofs, self._actuators
        parts = [(getattr(model, name), dofs) for name in BY_DOF if hasattr(model, name)]
        parts += [(getattr(model, name), own) for name in BY_ACTUATOR if hasattr(model, name)]
        others = [(model.dof_M0, dofs), (model.actuator_group, own)]
        others += [(data.qfrc_applied, dofs) for data in self._worlds]
        kept = [(array, where, array[where]) for array, where in parts + others]
        disabled = model.opt.disableactuator

        # MuJoCo takes the inertia of a lone, centred body from dof_M0, armature included.
        self._own_inertia = model.dof_M0[dofs] - model.dof_armature[dofs]
        if hasattr(model, "actuator_armature"):
            reflected = model.actuator_armature[own] * self._gears**2
            self._own_inertia -= np.bincount(self._columns, reflected, len(dofs))
        self._applied = [data.qfrc_applied[dofs] for data in self._worlds]
        try:
            for array, where in parts:
                array[where] = 0
            model.actuator_group[own] = OFF_GROUP
            model.opt.disableactuator |= 1 << OFF_GROUP
            yield
        finally:
            model.opt.disableactuator = disabled
            for array, where, values in kept:
                array[where] = values

    def accelerate(self, torque: Array, armature: Array | None = None) -> Array:
        """The acceleration under `torque`, contacts and all, if the joints had this armature."""
        mujoco, found = physics_engine(), []
        for data in self._loaded(torque, armature):
            mujoco.mj_forwardSkip(self.model, data, mujoco.mjtStage.mjSTAGE_NONE, True)
            found.append(data.qacc[self._dofs])
        return np.array(found).reshape(self.shape)

    def inertia(self) -> Array:
        """A lower bound on the inertia that each joint feels, as of the last `accelerate`."""
        solve, inverse, found = physics_engine().mj_solveM, np.empty_like(self._unit), []
        for data in self._worlds:
            solve(self.model, data, inverse, self._unit)
            found.append(1 / abs(inverse[:, self._dofs]).sum(axis=1))
        return np.array(found).reshape(self.shape)

    def step(self, torque: Array) -> None:
        for data in self._loaded(torque):
            physics_engine().mj_step(self.model, data)

    def _loaded(self, torque: Array, armature: Array | None = None) -> Iterator[Any]:
        """Each world in turn, with its torque applied and the model set to its armature."""
        model, dofs, rows = self.model, self._dofs, (len(self._worlds), -1)
        armatures = (np.zeros(self.shape) if armature is None else armature).reshape(rows)
        each = zip(self._worlds, self._applied, torque.reshape(rows), armatures, strict=True)
        for data, applied, added, inertia in each:
            model.dof_armature[dofs], model.dof_M0[dofs] = inertia, self._own_inertia + inertia
            data.qfrc_applied[dofs] = applied + added
            yield data

    def _address(self, table: str) -> Any:
        """Where the actuators' inputs or outputs are. In older versions, each has just one."""
        own = self._actuators
        return getattr(self.model, table)[own] if hasattr(self.model, table) else own

    def _actuator_kind(self) -> str | None:
        """Which of <motor> and <position> every joint has exactly one of, if either."""
        mujoco, model, own = physics_engine(), self.model, self._actuators
        if not (
            np.array_equal(self._columns, np.arange(len(self._dofs)))
            and (model.actuator_dyntype[own] == int(mujoco.mjtDyn.mjDYN_NONE)).all()
            and (model.actuator_gaintype[own] == int(mujoco.mjtGain.mjGAIN_FIXED)).all()
        ):
            return None
        biases, (constant, spring) = model.actuator_biastype[own], model.actuator_biasprm[own, :2].T
        if (biases == int(mujoco.mjtBias.mjBIAS_NONE)).all():
            return "motor"
        affine = biases == int(mujoco.mjtBias.mjBIAS_AFFINE)
        follows = affine & (constant == 0) & (spring == -model.actuator_gainprm[own, 0])
        return "position" if follows.all() else None


def _hinges(model: Any, names: Sequence[str] | None, driven: Any) -> list[int]:
    """The ids of the named joints, or of the default ones in the order of their actuators."""
    hinges = np.flatnonzero(model.jnt_type == int(physics_engine().mjtJoint.mjJNT_HINGE)).tolist()
    if names is None:
        ids = [i for i in dict.fromkeys(driven.tolist()) if i in hinges] if len(driven) else hinges
    else:
        known = {name: i for i in hinges if (name := model.joint(i).name)}
        names = [names] if isinstance(names, str) else list(names)
        for name in names:
            if name not in known:
                raise TwinError(f"the model has no hinge `{name}`; it has {', '.join(known)}")
            if names.count(name) > 1:
                raise TwinError(f"the joint `{name}` is named twice")
        ids = [known[name] for name in names]
    if not ids:
        raise TwinError("there is no actuated hinge to drive: name one or more in `joints`")
    return ids
