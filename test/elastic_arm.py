"""A six-joint arm that sags, in MuJoCo. It shares no code with the twin.

Its two tubes are cut into many rigid segments between springs, each with its share of the weight.
Its bearings tilt, and its gears have backlash and stiffen in three zones. No deflection is taken
to be small.
"""

from dataclasses import dataclass, field, replace

import mujoco
import numpy as np
import yaml
from scipy.spatial.transform import Rotation

SEGMENTS, GRAVITY = 16, 9.81
YOUNG, SHEAR, DENSITY = 69e9, 26e9, 2700.0
TOOL = (0.0, 0.15, 0.0)


@dataclass(frozen=True)
class Axis:
    """A joint, and the link that it moves."""

    name: str
    origin: tuple
    axis: tuple
    zones: tuple  # Nm/rad
    knees: tuple
    tilt: float
    backlash: float
    lumps: tuple  # (kg, place): motors and housings. A second one is on the tube's far end.
    tube: tuple | None = None  # Its diameter, wall and length, along z from the joint.


X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)
BIG, MIDDLE, SMALL = (
    ((5.4e4, 7.8e4, 9.8e4), (29, 108), 3.0e5, 4e-4),
    ((3.1e4, 5.0e4, 5.7e4), (14, 48), 1.5e5, 4e-4),
    ((4.7e3, 6.1e3, 7.1e3), (2, 6.9), 3.0e4, 6e-4),
)
AXES = (
    Axis("base", (0, 0, 0.16), Z, *BIG, ((3.5, (0, 0.01, 0)),)),
    Axis(
        "shoulder",
        (0, 0.13, 0),
        Y,
        *BIG,
        ((3.0, (0, 0, 0)), (2.5, (0, -0.02, 0.43))),
        (0.08, 0.0025, 0.43),
    ),
    Axis(
        "elbow",
        (0, -0.12, 0.43),
        Y,
        *MIDDLE,
        ((1.0, (0, 0, 0)), (1.2, (0, 0, 0.39))),
        (0.06, 0.002, 0.39),
    ),
    Axis("wrist_1", (0, 0, 0.39), Y, *SMALL, ((1.2, (0, 0.06, 0.01)),)),
    Axis("wrist_2", (0, 0.11, 0), Z, *SMALL, ((1.2, (0, 0.01, 0.07)),)),
    Axis("wrist_3", (0, 0, 0.1), Y, *SMALL, ((0.9, (0.005, 0.08, 0)),)),
)
FRICTION = np.array([0.1 * each.knees[0] for each in AXES])  # Nm that hold a link in its gap.
NAMES = [each.name for each in AXES]


def words(values):
    return " ".join(f"{value:.12g}" for value in values)


def section(tube):
    """Area and second moment."""
    outer, inner = tube[0] / 2, tube[0] / 2 - tube[1]
    return np.pi * (outer**2 - inner**2), np.pi / 4 * (outer**4 - inner**4)


def urdf(axes=AXES):
    text, parent = '<robot name="elastic"><link name="floor"/>', "floor"
    for each in axes:
        lumps = list(each.lumps)
        if each.tube:
            lumps.append((DENSITY * section(each.tube)[0] * each.tube[2], (0, 0, each.tube[2] / 2)))
        masses, places = zip(*lumps, strict=True)
        text += f"""<link name="{each.name}_link"><inertial><mass value="{sum(masses)}"/>
        <origin xyz="{words(np.average(places, 0, masses))}"/>
        <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="{each.name}" type="revolute"><parent link="{parent}"/>
        <child link="{each.name}_link"/><origin xyz="{words(each.origin)}"/>
        <axis xyz="{words(each.axis)}"/>
        <limit lower="-3.2" upper="3.2" effort="{3 * each.knees[1]}" velocity="3"/></joint>"""
        parent = f"{each.name}_link"
    return f"""{text}<link name="tool"/><joint name="mount" type="fixed"><parent link="{parent}"/>
    <child link="tool"/><origin xyz="{words(TOOL)}"/></joint></robot>"""


def configure(folder, axes=AXES, gears=True, springs=True, **keys):
    """Writes `robot.yaml`, with what a data sheet and a drawing would say, and returns its path."""
    joints, links = {each.name: {"ratings": {}} for each in axes}, {}
    for each in axes:
        ratings = joints[each.name]["ratings"]
        if gears:
            ratings |= {"stiffness": list(each.zones), "stiffness_knees": list(each.knees)}
        if springs:
            ratings["tilt_stiffness"], links[f"{each.name}_link"] = each.tilt, {"rigid": True}
        if each.tube:
            tube = {"diameter": each.tube[0], "wall": each.tube[1]}
            ends = [[0, 0, 0], [0, 0, each.tube[2]]]
            made = {"tube": tube, "material": "aluminium"} if springs else {}
            links[f"{each.name}_link"] = made | {"ends": ends}
    document = {"robot": "elastic", "urdf": "elastic.urdf", "tool_links": ["tool"]}
    (folder / "elastic.urdf").write_text(urdf(axes))
    document |= {"joints": joints, "links": links} | keys
    (folder / "robot.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    return folder / "robot.yaml"


def _body(place, mass=1e-9, centre=(0, 0, 0)):
    inertial = f'<inertial pos="{words(centre)}" mass="{mass}" diaginertia="1e-9 1e-9 1e-9"/>'
    return f'<body pos="{words(place)}">{inertial}'


def _spring(axis, stiffness, kind="hinge"):
    return f'<joint type="{kind}" axis="{words(axis)}" stiffness="{stiffness}"/>'


def _mjcf(axes):
    text, depth, reached = "", 0, np.zeros(3)  # The last is the open body's place in its link.
    for each in axes:
        text += _body(each.origin - reached, *each.lumps[0])
        across = np.linalg.svd([each.axis])[2][1:]
        text += "".join(_spring(axis, each.tilt) for axis in across)
        text += f'<joint name="{each.name}" axis="{words(each.axis)}"/>'
        depth, reached = depth + 1, np.zeros(3)
        if each.tube:
            (area, moment), step = section(each.tube), each.tube[2] / SEGMENTS
            for i in range(SEGMENTS):
                # Half of a segment's weight lies on each side of its springs.
                half = _body((0, 0, step / 4), DENSITY * area * step / 2) + "</body>"
                text += _body((0, 0, step / 2 if i else 0)) + half + _body((0, 0, step / 2))
                text += _spring(X, YOUNG * moment / step) + _spring(Y, YOUNG * moment / step)
                text += _spring(Z, SHEAR * 2 * moment / step)
                text += "".join(_spring(a, SHEAR * area / 2 / step, "slide") for a in (X, Y))
                text += half
            depth, reached = depth + 2 * SEGMENTS, np.array([0, 0, each.tube[2] - step / 2])
            text += _body(each.lumps[1][1] - reached, each.lumps[1][0]) + "</body>"
    text += _body(TOOL - reached).replace("<body", '<body name="tool"') + "</body>" * (depth + 1)
    return f'<mujoco><option gravity="0 0 {-GRAVITY}"/><worldbody>{text}</worldbody></mujoco>'


@dataclass
class ElasticArm:
    axes: tuple = AXES
    model: mujoco.MjModel = field(init=False)

    def __post_init__(self):
        self.model = mujoco.MjModel.from_xml_string(_mjcf(self.axes))
        self._data, self._tool = mujoco.MjData(self.model), self.model.body("tool").id
        self._gears = [self.model.joint(each.name).id for each in self.axes]

    def rigid(self, motors, marker=(0, 0, 0)):
        """Where the encoders put a marker on the tool."""
        self._data.qpos[:] = 0
        self._data.qpos[self._gears] = motors
        return self._marker(marker)

    def settled(self, motors, payload=0.0, centre=(0, 0, 0), marker=(0, 0, 0), stuck=None):
        """Where it is once every spring holds its load.

        `stuck` has each gear's friction in Nm, and where that leaves it in its gap, from −1 to 1.
        """
        model, data = self.model, self._data
        friction, place = stuck or (np.full(6, 1e-6), np.zeros(6))
        model.body_mass[self._tool], model.body_ipos[self._tool] = payload + 1e-9, centre
        model.body_sameframe[self._tool] = 0
        springs, load, flanks = model.jnt_stiffness > 0, np.zeros(model.nv), None
        self.rigid(motors)
        for _ in range(8):
            mujoco.mj_comPos(model, data)
            mujoco.mj_comVel(model, data)
            mujoco.mj_rne(model, data, 0, load)
            torques = load[self._gears]
            if flanks is None:
                flanks = np.where(abs(torques) > friction, np.sign(torques), place)
            data.qpos[springs] = -load[springs] / model.jnt_stiffness[springs]
            data.qpos[self._gears] = motors - np.array(
                list(map(_twist, self.axes, torques, flanks))
            )
            mujoco.mj_kinematics(model, data)
        return self._marker(marker)

    def _marker(self, marker):
        mujoco.mj_kinematics(self.model, self._data)
        return self._data.xpos[self._tool] + self._data.xmat[self._tool].reshape(3, 3) @ marker


def _twist(axis, torque, flank):
    torques = np.array([0, *axis.knees, 1e4])
    twists = np.append(0, np.cumsum(np.diff(torques) / axis.zones))
    return flank * axis.backlash / 2 + np.sign(torque) * np.interp(abs(torque), torques, twists)


def tight(axes=AXES, linear=False):
    """Without backlash, and if `linear` with each gear's first zone throughout."""
    return tuple(
        replace(each, backlash=0.0, zones=each.zones[:1] * 3 if linear else each.zones)
        for each in axes
    )


def poses(rng, count):
    return rng.uniform([-3, -1.7, -2.4, -3, -3, -3], [3, 1.7, 2.4, 3, 3, 3], (count, 6))


def as_built(rng, axes=AXES):
    """Not quite as drawn: lengths off by 0.5 mm, axes by 1 mrad, and masses by 15%."""

    def off(each):
        lumps = tuple((mass * rng.normal(1, 0.15), place) for mass, place in each.lumps)
        origin, axis = rng.normal(each.origin, 5e-4), rng.normal(each.axis, 1e-3)
        return replace(each, origin=origin, axis=axis / np.linalg.norm(axis), lumps=lumps)

    return ElasticArm(tuple(map(off, axes)))


MARKER, CENTRE = (0.04, 0.03, -0.05), (0.08, 0.05, 0.0)


def tracked(arm, rng, count, payloads=(0.0, 5.0), noise=2e-5):
    """Rows of joint positions, payload, and the marker as a laser tracker somewhere reads it.

    The encoders' zeros are off by 1 mrad, and the servos give a little under the payload.
    """
    turn, origin = Rotation.from_rotvec(rng.normal(0, 2, 3)), rng.normal(0, 2, 3)
    zeros, rows = rng.normal(0, 1e-3, 6), []
    for pose in poses(rng, count):
        stuck = FRICTION, rng.uniform(-1, 1, 6)
        for mass in payloads:
            motors = pose + rng.normal(0, 5e-5 * mass, 6)
            read = turn.apply(arm.settled(motors + zeros, mass, CENTRE, MARKER, stuck)) + origin
            rows.append([*motors, mass, *rng.normal(read, noise)])
    return np.array(rows)


def gauged(arm, rng, count, payloads=(0.0, 5.0), noise=1e-5):
    """Likewise, by a dial gauge under the tool, which is zeroed anywhere in each pose."""
    rows = []
    for pose in poses(rng, count):
        stuck, zero = (FRICTION, rng.uniform(-1, 1, 6)), arm.rigid(pose)[2] + rng.normal(0, 0.003)
        for mass in payloads:
            height = arm.settled(pose, mass, CENTRE, stuck=stuck)[2]
            rows.append([*pose, mass, rng.normal(height - zero, noise)])
    return np.array(rows)


def write_readings(path, rows, axes=("x", "y", "z")):
    header = ",".join([*(f"{name}.position" for name in NAMES), "payload", *axes])
    np.savetxt(path, rows, "%.7f", ",", header=header, comments="")
    return path
