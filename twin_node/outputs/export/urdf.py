"""The user's URDF, with the identified inertias and friction in place of the declared ones."""

from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio

from twin_node.common.errors import ConfigError
from twin_node.common.signals import Array
from twin_node.model.link_tree import linked
from twin_node.model.physics.inertia import pseudo_inertia
from twin_node.model.urdf import MOMENTS, Urdf
from twin_node.outputs.export.free_base import unbolt
from twin_node.outputs.export.robot import ExportedRobot, without_couplings

THINNEST = 1e-3
"""m: the least radius of gyration about any plane, so that no link is flat."""


def export(robot: ExportedRobot) -> tuple[str, list[str]]:
    """The file's text, and what its reader should know."""
    urdf = description(robot)
    root = updated(urdf, robot)
    if robot.config.floating_base:
        unbolt(root, robot.config.joints)
    text = ElementTree.tostring(root, "unicode")
    _ = Urdf(text, "the exported file").model
    return f'<?xml version="1.0"?>\n{text}\n', [
        "Loaded here in Pinocchio.",
        "A URDF cannot carry rotor inertia, backlash, stiffness, breakaway, load-dependent "
        "friction or temperature.",
        *(["Of the MJCF model it has only the bodies, joints and sites."] * urdf.from_mjcf),
        *without_couplings(robot),
    ]


def description(robot: ExportedRobot) -> Urdf:
    if robot.config.urdf is None:
        raise ConfigError("this format needs the robot's geometry: set `urdf` in the configuration")
    return Urdf.of(robot.config)


def updated(urdf: Urdf, robot: ExportedRobot) -> Element:
    root = urdf.editable()
    links = {link.get("name"): link for link in root.findall("link")}
    for joint in root.findall("joint"):
        name = joint.attrib["name"]
        if own := robot.joints.get(name):
            numbers = {"friction": f"{own.coulomb:.6g}", "damping": f"{own.viscous:.6g}"}
            _part(joint, "dynamics").attrib.update(numbers)
        if name in robot.links:
            first, *others = _carried(root, joint, robot)
            body = robot.links[name]
            rest = body.declared - urdf.inertial(first)
            _share(_possible(body.identified), rest, links[first], [links[each] for each in others])
    return root


def _carried(root: Element, joint: Element, robot: ExportedRobot) -> list[str]:
    """A joint's child, then the links that were identified as one body with it."""
    rigid = defaultdict[str, set[str]](set)
    for each in root.findall("joint"):
        if each.get("name") not in robot.links:
            rigid[linked(each, "parent")].add(linked(each, "child"))
    links = [linked(joint, "child")]
    for link in links:  # It grows as it is walked.
        links += sorted(rigid.pop(link, set()) - set(links))
    return links


def _share(whole: Array, rest: Array, first: Element, others: list[Element]) -> None:
    """Give the first link the `whole` less the others' `rest`, lightening those if need be."""
    kept = 1.0
    while np.linalg.eigvalsh(pseudo_inertia(whole - kept * rest))[0] <= 0 and kept > 1e-6:
        kept /= 2
    for link in others if kept < 1 else ():
        for element in (*link.findall("inertial/mass"), *link.findall("inertial/inertia")):
            element.attrib = {key: f"{kept * float(x):.9g}" for key, x in element.items()}

    own = pinocchio.Inertia.FromDynamicParameters(_possible(whole - kept * rest))
    inertial = _part(first, "inertial")
    centre = " ".join(f"{x:.9g}" for x in own.lever)
    _part(inertial, "origin").attrib = {"xyz": centre, "rpy": "0 0 0"}
    _part(inertial, "mass").attrib = {"value": f"{own.mass:.9g}"}
    moments = {key: f"{own.inertia[place]:.12g}" for key, place in MOMENTS.items()}
    _part(inertial, "inertia").attrib = moments


def _possible(parameters: Array) -> Array:
    """With the same mass and centre, and the nearest second moments that a solid could have."""
    mass = max(parameters[0], 1e-6)
    given = pinocchio.Inertia.FromDynamicParameters(np.r_[mass, parameters[1:]])
    values, axes = np.linalg.eigh(np.trace(given.inertia) / 2 * np.eye(3) - given.inertia)
    second = (axes * np.maximum(values, mass * THINNEST**2)) @ axes.T
    solid = pinocchio.Inertia(mass, given.lever, np.trace(second) * np.eye(3) - second)
    return np.array(solid.toDynamicParameters())


def _part(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return ElementTree.SubElement(parent, tag) if found is None else found
