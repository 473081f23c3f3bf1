"""What the URDF and the configuration say about the robot, before any data."""

from collections.abc import Collection
from dataclasses import dataclass

from twin_node.common.errors import ConfigError
from twin_node.model.chains import Chain, learned_chains, rigid_chains
from twin_node.model.config import Config
from twin_node.model.gearing import geared, gearing_of
from twin_node.model.joint import Joint
from twin_node.model.legs import Leg, legs_of
from twin_node.model.linkage import Linkage
from twin_node.model.motor_load import in_motor_space
from twin_node.model.skeleton import structure_of
from twin_node.model.structure import Structure
from twin_node.model.transmission import Transmission
from twin_node.model.urdf import Urdf


@dataclass(frozen=True)
class RobotDescription:
    joints: tuple[Joint, ...]
    chains: tuple[Chain, ...]
    transmission: Transmission
    legs: tuple[Leg, ...]
    structure: Structure | None  # None without a URDF, or on a base that floats.

    @property
    def linkage(self) -> Linkage | None:
        """With the URDF's masses. `structure.carrying` gives it others."""
        return self.structure.linkage if self.structure else None


def describe_robot(config: Config, whole: Collection[tuple[str, ...]] = ()) -> RobotDescription:
    """Raises `ConfigError` if the URDF is unusable or does not match the configuration.

    A branch with the joints of one in `whole` is not cut into limbs, however large it is.
    """
    urdf = Urdf.of(config) if config.urdf else None
    gearing = gearing_of(config, urdf.couplings if urdf else ())
    own = [_joint(urdf, name, config) if urdf else _bare(name, config) for name in config.joints]
    joints, transmission = geared(own, gearing), gearing.transmission
    if urdf:
        chains = rigid_chains(urdf, joints, config, transmission.groups, whole)
    else:
        chains = learned_chains(joints, transmission.groups)
    legs = legs_of(urdf, config) if urdf and config.floating_base else []
    legs = [leg for leg in legs if not all(joints[j].weightless for j in leg.own)]
    motors = in_motor_space(chains, transmission)
    structure = structure_of(urdf, config, chains) if urdf else None
    return RobotDescription(joints, motors, transmission, tuple(legs), structure)


def _obstacle(config: Config, weightless: bool = True) -> str | None:
    if config.floating_base and weightless:
        return "the base floats, and it takes a URDF with masses to tell swing from stance"
    return None


def _bare(name: str, config: Config) -> Joint:
    note = "no URDF: the load is learned, so a new program or payload widens the shift's sd"
    own = config.joints[name]
    return Joint(name, own, own.type != "prismatic", unmodelled=_obstacle(config), note=note)


def _joint(urdf: Urdf, name: str, config: Config) -> Joint:
    if name not in urdf.joints:
        known = ", ".join(urdf.joints)
        raise ConfigError(f"{urdf.origin}: joints.{name} is not a movable joint here: {known}")
    own, declared, model = config.joints[name], urdf.joints[name], urdf.model
    if own.type not in (None, declared.type):
        raise ConfigError(
            f"{urdf.origin}: joints.{name}.type is {own.type}, but here {declared.type}"
        )

    index = model.getJointId(name)
    above = [model.names[i] for i in model.supports[index]][1:]
    followers = (other for other, joint in urdf.joints.items() if joint.mimics == name)
    (massless, weightless), armature = urdf.massless(name), urdf.extras.armature.get(name, 0.0)
    obstacle = _obstacle(config, weightless) or urdf.extras.obstacles.get(name)
    if config.floating_base and above[0] in urdf.free_joints:
        del above[0]
    if partner := declared.mimics or next(followers, None):
        obstacle = f"moves with {partner} (mimic), so its torque is shared"
    elif floating := [other for other in above if other not in urdf.joints]:
        obstacle = f"the base floats on {floating[0]}, so its motion is unknown"
        obstacle += "; set `floating_base`" * (floating[0] == above[0] in urdf.free_joints)
    related = above + [model.names[i] for i in model.subtrees[index]]
    fixed = ", ".join(other for other in related if other not in config.joints)
    note = f"taken as fixed at zero, being unconfigured: {fixed}" if fixed else None
    rotary = declared.type != "prismatic"
    return Joint(name, own, rotary, declared, obstacle, note, tuple(massless), weightless, armature)
