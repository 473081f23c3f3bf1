"""An MJCF model as a URDF with the same rigid-body dynamics.

MuJoCo compiles it, so defaults, includes, angles and inertias mean what they do there. Pinocchio's
parser gives other torques, without a word, for includes, `eulerseq`, `inertiagrouprange` and the
inertia of meshes.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.model.mjcf_spec import compiled, joints_of
from twin_node.model.transmission_tags import UnknownCoupling
from twin_node.model.urdf import MOMENTS, UNLIMITED, Extras

DENSEST_AIR, THICKEST_AIR = 10.0, 1e-2
"""kg/m³ and Pa·s: a medium beyond either loads a joint noticeably."""

_PULLED = "a tendon pulls on it, so its torque is shared"


def as_urdf(path: Path) -> tuple[str, Extras]:
    """Raises `ConfigError`."""
    spec, model = compiled(path)
    unnamed = spec.modelname == mujoco.MjSpec().modelname
    robot = Element("robot", name=path.stem if unnamed else spec.modelname)
    links = [model.body(b).name for b in range(model.nbody)]
    SubElement(robot, "link", name=links[0])
    frames = [pinocchio.SE3.Identity()]  # Each body's frame in that of its link.
    for b in range(1, model.nbody):
        above = model.body_parentid[b]
        parent, frame = links[above], frames[above] * _pose(model.body_pos[b], model.body_quat[b])
        if not (own := joints_of(model, b)):
            _connect(robot, f"{links[b]}#fixed", "fixed", parent, links[b], frame)
            frame = pinocchio.SE3.Identity()
        for j in own:  # A URDF's link has one joint, and its frame on that joint's axis.
            if model.jnt_type[j] == int(mujoco.mjtJoint.mjJNT_BALL):
                name = model.joint(j).name
                raise ConfigError(f"{path}: `{name}` is a ball joint; model it as three hinges")
            child = links[b] if j == own[-1] else f"{links[b]}#{j}"
            _movable(robot, model, j, parent, child, frame * _pose(model.jnt_pos[j]))
            parent, frame = child, _pose(-model.jnt_pos[j])
        frames.append(frame)
        _inertial(robot[-1], model, b, frame)
    for site in map(model.site, range(model.nsite)):  # So that one can be named in `tool_links`.
        if site.name and site.name not in links:
            place = frames[site.bodyid[0]] * _pose(site.pos, site.quat)
            _connect(robot, f"{site.name}#fixed", "fixed", links[site.bodyid[0]], site.name, place)

    x, y, z = model.opt.gravity.tolist()
    extras = Extras(
        gravity=(x, y, z) if x or y or z else None,  # Zero is a simulator's way to hold an arm up.
        armature={model.joint(j).name: _reflected(model, j, "armature") for j in range(model.njnt)},
        obstacles={model.joint(j).name: reason for j, reason in _obstacles(model)},
        couplings=tuple(
            UnknownCoupling((model.joint(j).name,), _PULLED) for j, _ in _on_tendons(model)
        ),
    )
    return ElementTree.tostring(robot, "unicode"), extras


def _movable(robot: Element, model: Any, j: int, parent: str, child: str, anchor: Any) -> None:
    name, axis = model.joint(j).name, model.jnt_axis[j]
    if model.jnt_type[j] == int(mujoco.mjtJoint.mjJNT_FREE):
        _connect(robot, name, "floating", parent, child, anchor)
        return
    # The file draws the joint at `ref`, and a URDF draws it at zero.
    back, limited = -axis * model.qpos0[model.jnt_qposadr[j]], model.jnt_limited[j]
    if model.jnt_type[j] == int(mujoco.mjtJoint.mjJNT_SLIDE):
        kind, origin = "prismatic", anchor * _pose(back)
    else:
        kind = "revolute" if limited else "continuous"
        origin = anchor * pinocchio.SE3(pinocchio.exp3(back), np.zeros(3))
    joint = _connect(robot, name, kind, parent, child, origin)
    lower, upper = model.jnt_range[j] if limited else (-UNLIMITED, UNLIMITED)
    _numbers(joint, "axis", xyz=axis)
    _numbers(joint, "limit", lower=lower, upper=upper, effort=_effort(model, j), velocity=UNLIMITED)
    friction = model.dof_frictionloss[model.jnt_dofadr[j]]
    _numbers(joint, "dynamics", friction=friction, damping=_reflected(model, j, "damping"))
    for e in _equalities(model, mujoco.mjtEq.mjEQ_JOINT):
        leader, (offset, ratio, *curve) = model.eq_obj2id[e], model.eq_data[e, :5]
        if model.eq_obj1id[e] == j and leader >= 0 and not any(curve):
            own, other = model.qpos0[model.jnt_qposadr[[j, leader]]]
            mimic = _numbers(joint, "mimic", multiplier=ratio, offset=own + offset - ratio * other)
            mimic.set("joint", model.joint(leader).name)


def _inertial(link: Element, model: Any, b: int, frame: Any) -> None:
    own = pinocchio.Inertia(model.body_mass[b], np.zeros(3), np.diag(model.body_inertia[b]))
    body = (frame * _pose(model.body_ipos[b], model.body_iquat[b])).act(own)
    inertial = SubElement(link, "inertial")
    _numbers(inertial, "origin", xyz=body.lever)
    _numbers(inertial, "mass", value=body.mass)
    _numbers(inertial, "inertia", **{key: body.inertia[place] for key, place in MOMENTS.items()})


def _actuators(model: Any, j: int) -> list[int]:
    """Those that act on a joint directly."""
    kinds = int(mujoco.mjtTrn.mjTRN_JOINT), int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    direct = np.isin(model.actuator_trntype, kinds) & (model.actuator_trnid[:, 0] == j)
    return [int(a) for a in np.flatnonzero(direct)]


def _reflected(model: Any, j: int, what: str) -> float:
    """A joint's `armature` or `damping`, with that which newer versions let its actuators have."""
    own = getattr(model, f"actuator_{what}", np.zeros(model.nu))
    geared = sum(own[a] * model.actuator(a).gear[0] ** 2 for a in _actuators(model, j))
    return float(getattr(model, f"dof_{what}")[model.jnt_dofadr[j]] + geared)


def _effort(model: Any, j: int) -> float:
    """The most that a joint's actuators can give it."""
    forces = []
    for actuator in map(model.actuator, _actuators(model, j)):
        force = abs(actuator.forcerange).max() if actuator.forcelimited[0] else math.inf
        motor = not (actuator.gaintype[0] or actuator.biastype[0] or actuator.dyntype[0])
        if motor and actuator.ctrllimited[0]:
            force = min(force, abs(actuator.gainprm[0] * actuator.ctrlrange).max())
        forces.append(force * abs(actuator.gear[0]))
    clamp = abs(model.jnt_actfrcrange[j]).max() if model.jnt_actfrclimited[j] else UNLIMITED
    return float(min(clamp, sum(forces) or UNLIMITED))


def _obstacles(model: Any) -> Iterator[tuple[int, str]]:
    """The joints that bear more than the links' weight and inertia, and what that is."""
    curves = getattr(model, "jnt_stiffnesspoly", np.zeros((model.njnt, 1)))  # In newer versions.
    for j in range(model.njnt):
        if model.jnt_stiffness[j] or curves[j].any():
            yield j, "it has a spring (`stiffness`), which the load model lacks"
        if model.opt.density > DENSEST_AIR or model.opt.viscosity > THICKEST_AIR:
            yield j, "it moves in a fluid, which the load model lacks"
    for e in _equalities(model, mujoco.mjtEq.mjEQ_JOINT):
        for j in {model.eq_obj1id[e], model.eq_obj2id[e]} - {-1}:
            yield j, "an equality constraint ties it, so its torque is shared"
    for e in _equalities(model, mujoco.mjtEq.mjEQ_CONNECT, mujoco.mjtEq.mjEQ_WELD):
        ends = [model.eq_obj1id[e], model.eq_obj2id[e]]
        sites = model.eq_objtype[e] == int(mujoco.mjtObj.mjOBJ_SITE)
        for j in _between(model, model.site_bodyid[ends] if sites else ends):
            yield j, "an equality constraint closes a loop through it, so its torque is shared"
    yield from ((j, _PULLED) for j, gear in _on_tendons(model) if not gear)


def _on_tendons(model: Any) -> Iterator[tuple[int, bool]]:
    """Each joint that a tendon pulls on, and whether that is just a gear: fixed, and no spring."""
    curves = getattr(model, "tendon_stiffnesspoly", np.zeros((model.ntendon, 1)))
    equal = _equalities(model, mujoco.mjtEq.mjEQ_TENDON)
    tied = {*model.eq_obj1id[equal], *model.eq_obj2id[equal]}
    wraps = mujoco.mjtWrap
    owners = {wraps.mjWRAP_SITE: model.site_bodyid}
    owners |= dict.fromkeys((wraps.mjWRAP_SPHERE, wraps.mjWRAP_CYLINDER), model.geom_bodyid)
    for t, (first, count) in enumerate(zip(model.tendon_adr, model.tendon_num, strict=True)):
        path = [
            (wraps(model.wrap_type[w]), model.wrap_objid[w]) for w in range(first, first + count)
        ]
        pulled = {i for kind, i in path if kind == wraps.mjWRAP_JOINT}
        gear = bool(pulled) and not (model.tendon_stiffness[t] or curves[t].any() or t in tied)
        for j in pulled | _between(model, [owners[kind][i] for kind, i in path if kind in owners]):
            yield j, gear


def _equalities(model: Any, *kinds: Any) -> list[int]:
    active = np.isin(model.eq_type, [int(kind) for kind in kinds]) & (model.eq_active0 != 0)
    return [int(e) for e in np.flatnonzero(active)]


def _between(model: Any, bodies: Any) -> set[int]:
    """The joints that move some of these bodies against the others."""
    paths = []
    for body in bodies:
        paths.append(path := set[int]())
        while body:
            path.update(joints_of(model, body))
            body = model.body_parentid[body]
    return set.union(*paths) - set.intersection(*paths) if paths else set()


def _connect(robot: Element, name: str, kind: str, parent: str, child: str, origin: Any) -> Element:
    """Add a joint, and then its child link."""
    joint = SubElement(robot, "joint", name=name, type=kind)
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    _numbers(
        joint, "origin", xyz=origin.translation, rpy=pinocchio.rpy.matrixToRpy(origin.rotation)
    )
    SubElement(robot, "link", name=child)
    return joint


def _numbers(parent: Element, tag: str, **values: Any) -> Element:
    texts = {key: " ".join(repr(float(x)) for x in np.ravel(v)) for key, v in values.items()}
    return SubElement(parent, tag, texts)


def _pose(position: Any, wxyz: Any = (1.0, 0.0, 0.0, 0.0)) -> Any:
    rotation = pinocchio.Quaternion(*map(float, wxyz)).normalized().matrix()
    return pinocchio.SE3(rotation, np.array(position))
