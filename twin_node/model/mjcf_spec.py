"""Loads an MJCF file in MuJoCo, without the meshes and textures that its dynamics can spare."""

import math
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import mujoco

from twin_node.common.errors import ConfigError


def compiled(path: Path) -> tuple[Any, Any]:
    """Its `MjSpec` and `MjModel`, with every body and joint named. Raises `ConfigError`."""
    mujoco.set_mju_user_warning(lambda _: None)  # Or else it starts a log in the user's folder.
    weighed: set[str] = set()
    try:
        spec = _parsed(path)
        spec.compiler.fusestatic = False
        for kind, parts in (("body", spec.bodies), ("joint", spec.joints)):
            for number, part in enumerate(parts):
                if not part.name:
                    part.name = f"{kind}#{number}"
        weighed = {geom.meshname for geom in spec.geoms if geom.meshname and _weighs(spec, geom)}
        drop_assets(spec, weighed)
        return spec, spec.compile()
    except ValueError as error:
        cause = " ".join(str(error).split())
        if weighed and "opening file" in cause:
            cause += (
                ". A body without <inertial> takes its mass from its meshes, so they are needed"
            )
        raise ConfigError(f"{path}: MuJoCo cannot load it: {cause}") from None


def joints_of(model: Any, b: int) -> range:
    return range(model.body_jntadr[b], model.body_jntadr[b] + model.body_jntnum[b])


def drop_assets(spec: Any, kept: set[str]) -> None:
    """Remove all that needs another file, but for the `kept` meshes."""
    geoms = [g for g in spec.geoms if g.hfieldname or g.meshname not in {"", *kept}]
    meshes = [mesh for mesh in spec.meshes if (mesh.name or Path(mesh.file).stem) not in kept]
    gone = {geom.name for geom in geoms} - {""}
    pairs = [pair for pair in spec.pairs if gone & {pair.geomname1, pair.geomname2}]
    geom, mesh = mujoco.mjtObj.mjOBJ_GEOM, mujoco.mjtObj.mjOBJ_MESH
    absent = {(geom, name) for name in gone} | {(mesh, each.name) for each in meshes}
    sensors = [s for s in spec.sensors if absent & {(s.objtype, s.objname), (s.reftype, s.refname)}]
    textures = [texture for texture in spec.textures if texture.file or any(texture.cubefiles)]
    lost = {texture.name or Path(texture.file).stem for texture in textures}
    for material in spec.materials:
        material.textures = ["" if name in lost else name for name in material.textures]
    for each in (*pairs, *sensors, *geoms, *meshes, *textures, *spec.hfields, *spec.skins):
        remove(spec, each)


def remove(spec: Any, element: Any) -> None:
    if hasattr(spec, "delete"):
        spec.delete(element)
    else:  # In early releases of version 3.3.
        element.delete()


def _parsed(path: Path) -> Any:
    if path.suffix == ".xml":
        return mujoco.MjSpec.from_file(str(path))
    # MuJoCo chooses its parser by the suffix, but includes a file of any name.
    include = f"<include file={quoteattr(str(path.absolute()))}/>"
    spec = mujoco.MjSpec.from_string(f"<mujoco model={quoteattr(path.stem)}>{include}</mujoco>")
    spec.modelfiledir = f"{path.absolute().parent}/"
    return spec


def _weighs(spec: Any, geom: Any) -> bool:
    """Whether a geom adds to the inertia of a body that moves."""
    body, modes = geom.parent, mujoco.mjtInertiaFromGeom
    compiler = getattr(body, "compiler", spec.compiler)  # An attached model keeps its own.
    mode, (low, high) = int(compiler.inertiafromgeom), compiler.inertiagrouprange
    auto = mode == int(modes.mjINERTIAFROMGEOM_AUTO) and not body.explicitinertial
    heavy = (geom.density if math.isnan(geom.mass) else geom.mass) > 0
    if not ((auto or mode == int(modes.mjINERTIAFROMGEOM_TRUE)) and low <= geom.group <= high):
        return False
    while body.name != "world" and not body.joints:
        body = body.parent
    return bool(heavy and (body.joints or spec.compiler.settotalmass > 0))
