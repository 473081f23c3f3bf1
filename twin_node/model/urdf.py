"""The one reader of URDF: the links and numbers through Pinocchio, the rest from the XML."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array

MOVABLE = ("revolute", "continuous", "prismatic")

UNLIMITED = 1e9
"""A limit from which its author means none."""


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


class Urdf:
    """Everything here raises `ConfigError`, which names `origin`, for a text that is no URDF."""

    def __init__(self, text: str, origin: Path | str) -> None:
        self.text, self.origin = text, origin
        try:
            self._root = ElementTree.fromstring(text)
        except ElementTree.ParseError as error:
            raise ConfigError(f"{origin}: not a valid URDF: {error}") from None
        self.name = self._root.get("name")

    @classmethod
    def read(cls, path: Path) -> Urdf:
        try:
            root = ElementTree.parse(path, _keeping_comments()).getroot()
        except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
            raise ConfigError(f"{path}: not a readable URDF: {error}") from None
        return cls(ElementTree.tostring(root, "unicode"), path)

    def expanded(self) -> Urdf:
        """What xacro makes of the file that this was read from; itself, if it has no macros."""
        if not (self._has_xacro_tags or "${" in ElementTree.tostring(self._root, "unicode")):
            return self
        import xacro

        try:
            text = xacro.process_file(str(self.origin)).toprettyxml(indent="  ")
        except Exception as error:  # A xacro file is a program, and fails in a program's many ways.
            raise ConfigError(
                f"{self.origin}: xacro failed: {error}. If it needs arguments or other packages, "
                "expand it with `xacro` first, or run `twin init` beside the robot to take "
                "/robot_description"
            ) from None
        return Urdf(text, self.origin)

    @cached_property
    def model(self) -> Any:
        """The Pinocchio model, on a fixed base."""
        if self._has_xacro_tags:
            raise ConfigError(f"{self.origin}: this is a xacro file; `twin init --urdf` expands it")
        return self._build(self._root)

    @cached_property
    def joints(self) -> dict[str, UrdfJoint]:
        """The movable joints, in the file's order."""
        model = self.model
        return {
            element.attrib["name"]: _joint(element, model)
            for element in self._root.findall("joint")
            if element.get("type") in MOVABLE
        }

    def inertial(self, link: str) -> Array:
        """One link's own ten inertial parameters, which `model` merges with those fixed to it."""
        alone = Element("robot", name="alone")
        (own,) = (each for each in self._root.findall("link") if each.get("name") == link)
        ElementTree.SubElement(alone, "link", name=link).extend(own.findall("inertial"))
        model = self._build(alone, pinocchio.JointModelFreeFlyer())
        return np.array(model.inertias[1].toDynamicParameters())

    def editable(self) -> Element:
        """A new copy of the XML, with its comments."""
        return ElementTree.fromstring(self.text, _keeping_comments())

    @property
    def _has_xacro_tags(self) -> bool:
        return any("xacro" in element.tag for element in self._root.iter())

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
        child=element.findall("child")[0].get("link"),
        mimics=None if mimic is None else mimic.get("joint"),
        position_limits=(-math.inf, math.inf) if kind == "continuous" else limits,
        effort_limit=effort if 0 < effort < UNLIMITED else None,
        velocity_limit=velocity if 0 < velocity < UNLIMITED else None,
        friction=float(model.friction[v]),
        damping=float(model.damping[v]),
    )


def _keeping_comments() -> ElementTree.XMLParser:
    return ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
