"""The one reader of a robot's description. xacro and MJCF become URDF first.

The links and numbers come through Pinocchio, and the rest from the XML.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array
from twin_node.model import macros
from twin_node.model.config import Config
from twin_node.model.config.transmission import TransmissionConfig
from twin_node.model.conversion import converted
from twin_node.model.link_tree import linked, tree_fault
from twin_node.model.markup import MarkupError, parse
from twin_node.model.transmission_tags import UnknownCoupling, couplings

MOVABLE = ("revolute", "continuous", "prismatic")

UNLIMITED = 1e9
"""A limit from which its author means none."""

NO_MASS = 1e-4
"""kg, up to which a mass is only a placeholder that keeps a simulator from dividing by zero."""

MOST_BYTES = 32 * 2**20
"""A humanoid's URDF has a hundredth of this."""

MOMENTS = {"ixx": (0, 0), "ixy": (0, 1), "ixz": (0, 2), "iyy": (1, 1), "iyz": (1, 2), "izz": (2, 2)}


@dataclass(frozen=True)
class UrdfJoint:
    """What a URDF declares of a movable joint. The defaults stand for a robot without one."""

    type: str | None = None
    child: str | None = None  # The link that it moves.
    mimics: str | None = None  # The joint that it follows.
    position_limits: tuple[float, float] = (-math.inf, math.inf)
    effort_limit: float | None = None
    velocity_limit: float | None = None
    friction: float = 0.0  # Nm, Coulomb.
    damping: float = 0.0  # Nm·s/rad

    @property
    def lower(self) -> float | None:
        """The lower position limit in rad or m; None if continuous or undeclared."""
        return self._declared(self.position_limits[0])

    @property
    def upper(self) -> float | None:
        """The upper position limit in rad or m; None if continuous or undeclared."""
        return self._declared(self.position_limits[1])

    def _declared(self, limit: float) -> float | None:
        lower, upper = self.position_limits  # urdfdom takes 0 for each that is left out.
        return limit if lower < upper and abs(limit) < UNLIMITED else None


@dataclass(frozen=True)
class Extras:
    """What an MJCF model says that a URDF cannot."""

    gravity: tuple[float, float, float] | None = None
    armature: dict[str, float] = field(default_factory=dict)  # kg·m², by joint.
    obstacles: dict[str, str] = field(default_factory=dict)  # Why a torque cannot be predicted.
    couplings: tuple[UnknownCoupling, ...] = ()  # Obstacles that a matrix removes.


class Urdf:
    """Everything here raises `ConfigError`, which names `origin`, for a text that is no URDF."""

    def __init__(self, text: str, origin: Path | str, mjcf: Extras | None = None) -> None:
        self.text, self.origin, self.from_mjcf = text, origin, mjcf is not None
        self.extras = mjcf or Extras()
        try:
            self._root = parse(text)
        except MarkupError as error:
            raise ConfigError(f"{origin}: not a valid URDF: {error}") from None
        self.name = self._root.get("name")

    @classmethod
    def of(cls, config: Config) -> Urdf:
        """The description that a configuration names, ready for use."""
        assert config.urdf
        return cls.read(config.urdf).expanded(config.xacro_args)

    @classmethod
    def read(cls, path: Path) -> Urdf:
        """A URDF, MJCF or xacro file. The last is of use only once it is `expanded`."""
        try:
            with path.open("rb") as file:
                if len(data := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                    raise MarkupError(f"it is larger than {MOST_BYTES >> 20} MiB")
            root = parse(data, comments=True)
        except (OSError, ValueError) as error:
            raise ConfigError(f"{path}: not a readable URDF: {error}") from None
        if root.tag == "mujoco":
            text, extras = converted(_from_mjcf, path)
            return cls(text, path, extras)
        return cls(ElementTree.tostring(root, "unicode"), path)

    def expanded(self, arguments: Mapping[str, object] | None = None) -> Urdf:
        """What xacro makes of the file that this was read from; itself, if it has no macros."""
        if arguments and self.from_mjcf:
            raise ConfigError(f"{self.origin}: xacro_args: this is an MJCF file, which takes none")
        if self.from_mjcf or not (arguments or self._macro or self._has_expressions):
            return self
        text = converted(macros.expand, Path(self.origin), self.text, arguments or {})
        return Urdf(text, self.origin)

    @cached_property
    def model(self) -> Any:
        """The Pinocchio model, on a fixed base."""
        if self._root.tag != "robot":
            raise ConfigError(
                f"{self.origin}: not a valid URDF: it begins with <{self._root.tag}>, where a URDF "
                "has <robot> and MJCF <mujoco>"
            )
        if self._macro:
            raise ConfigError(
                f"{self.origin}: this is a xacro file, in which <{self._macro}> was not expanded"
            )
        if fault := tree_fault(self._root):
            raise ConfigError(f"{self.origin}: not a valid URDF: {fault}")
        return self._build(self._root)

    @cached_property
    def floating_model(self) -> Any:
        """The same, on a free joint: its own, or else one at the root link."""
        roots = {self.model.names[self.model.supports[i][1]] for i in range(1, self.model.njoints)}
        free = roots & self.free_joints
        return self.model if free else self._build(self._root, pinocchio.JointModelFreeFlyer())

    @cached_property
    def free_joints(self) -> set[str]:
        joints = self._root.findall("joint")
        return {each.attrib["name"] for each in joints if each.get("type") == "floating"}

    @cached_property
    def joints(self) -> dict[str, UrdfJoint]:
        """The movable joints, in the file's order."""
        model = self.model
        return {
            element.attrib["name"]: _joint(element, model)
            for element in self._root.findall("joint")
            if element.get("type") in MOVABLE
        }

    @property
    def couplings(self) -> list[TransmissionConfig | UnknownCoupling]:
        """The transmissions that it declares of more than one joint."""
        return [*couplings(self._root), *self.extras.couplings]

    def inertial(self, link: str) -> Array:
        """One link's own ten inertial parameters, which `model` merges with those fixed to it."""
        alone = Element("robot", name="alone")
        (own,) = (each for each in self._root.findall("link") if each.get("name") == link)
        ElementTree.SubElement(alone, "link", name=link).extend(own.findall("inertial"))
        model = self._build(alone, pinocchio.JointModelFreeFlyer())
        return np.array(model.inertias[1].toDynamicParameters())

    def editable(self) -> Element:
        """A new copy of the XML, with its comments."""
        return parse(self.text, comments=True)

    def gravity(self, config: Config) -> tuple[float, float, float]:
        """The configuration's, if it sets one; else the description's own, or the default."""
        own = None if "gravity" in config.model_fields_set else self.extras.gravity
        return own or config.gravity

    def massless(self, joint: str) -> tuple[list[str], bool]:
        """The moving links beyond a joint that have no mass, and whether that is all of them.

        A link counts together with those that are fixed to it.
        """
        model = self.model
        carried = list(model.subtrees[model.getJointId(joint)])
        empty = [model.names[i] for i in carried if model.inertias[i].mass <= NO_MASS]
        links = [str(self.joints[name].child) for name in empty if name in self.joints]
        return links, len(empty) == len(carried)

    @cached_property
    def _macro(self) -> str | None:
        """The first xacro tag."""
        spaces = (key for key, uri in self._root.items() if key[:6] == "xmlns:" and "xacro" in uri)
        prefixes = "xacro:", *(f"{key[6:]}:" for key in spaces)
        return next((each.tag for each in self._root.iter() if each.tag.startswith(prefixes)), None)

    @property
    def _has_expressions(self) -> bool:
        """In the mechanics, that is: a plain URDF may well have `$(find …)` in a mesh's path."""
        paths = "link", "link/inertial/*", "joint", "joint/*"
        values = (x for p in paths for each in self._root.findall(p) for x in each.attrib.values())
        return any(re.search(r"\$[{(]", value) for value in values)

    def _build(self, root: Element, *base: Any) -> Any:
        try:
            return pinocchio.buildModelFromXML(ElementTree.tostring(root, "unicode"), *base)
        except (ValueError, RuntimeError):
            message = f"{self.origin}: not a valid URDF; the parser's reason is above"
            raise ConfigError(message) from None


def joint_of(frame: Any) -> int:
    """The index of the joint that carries a Pinocchio frame, which version 2 calls `parent`."""
    return int(frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent)


def _joint(element: Element, model: Any) -> UrdfJoint:
    joint, kind = model.joints[model.getJointId(element.attrib["name"])], element.get("type")
    q, v, mimic = joint.idx_q, joint.idx_v, element.find("mimic")
    limits = float(model.lowerPositionLimit[q]), float(model.upperPositionLimit[q])
    effort, velocity = float(model.effortLimit[v]), float(model.velocityLimit[v])
    return UrdfJoint(
        type=kind,
        child=linked(element, "child"),
        mimics=None if mimic is None else mimic.get("joint"),
        position_limits=(-math.inf, math.inf) if kind == "continuous" else limits,
        effort_limit=effort if 0 < effort < UNLIMITED else None,
        velocity_limit=velocity if 0 < velocity < UNLIMITED else None,
        friction=float(model.friction[v]),
        damping=float(model.damping[v]),
    )


def _from_mjcf(path: Path) -> tuple[str, Extras]:
    try:
        from twin_node.model.mjcf import as_urdf
    except ImportError as error:
        raise ConfigError(f"{path}: MJCF needs MuJoCo: pip install mujoco ({error})") from None
    return as_urdf(path)
