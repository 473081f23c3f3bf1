"""A three-joint arm whose torque is known exactly, for planting an effect and finding it again."""

import csv
import json
import math
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pinocchio
import yaml

from twin_node.cli import main
from twin_node.common.signals import Batch, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.model.config import load_config
from twin_node.state.reader import Reader
from twin_node.state.session import Session

EPOCH, DAY = 1_750_000_020.0, 86_400.0  # The epoch begins a minute.
JOINTS = ("yaw", "lift", "bend")
COULOMB, VISCOUS, ROTOR = np.array([[6.0, 8.0, 3.0], [8.0, 9.0, 4.0], [1.0, 1.2, 0.4]])
_PART = """<link name="{0}_link"><inertial><origin xyz="{3}"/><mass value="{4}"/>
<inertia ixx="0.03" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="{0}" type="revolute"><parent link="{1}"/><child link="{0}_link"/>
<origin xyz="{5}"/><axis xyz="{2}"/><limit lower="-3" upper="3" effort="120" velocity="3"/></joint>
"""
URDF = (
    '<robot name="three"><link name="base"/>'
    + _PART.format("yaw", "base", "0 0 1", "0 0 0.1", 4, "0 0 0")
    + _PART.format("lift", "yaw_link", "0 1 0", "0.25 0 0", 5, "0 0 0.2")
    + _PART.format("bend", "lift_link", "0 1 0", "0.2 0 0", 2, "0.5 0 0")
    + '<link name="tool"/><joint name="flange" type="fixed"><parent link="bend_link"/>'
    + '<child link="tool"/><origin xyz="0.4 0 0"/></joint></robot>'
)


def motion(t, program=0, pace=1.0, size=1.0, cycle=None):
    """Position, velocity and acceleration at times since the start, repeating after `cycle` s."""
    rates = pace * np.random.default_rng(program).uniform([[0.6], [1.7]], [[1.1], [2.6]], (2, 3))
    if cycle:
        rates = np.round(rates * cycle / math.tau) * math.tau / cycle
    angle, size = rates * t[:, None, None], size * np.array([[0.7], [0.2]])
    waves = np.sin(angle), rates * np.cos(angle), -(rates**2) * np.sin(angle)
    return [(size * wave).sum(axis=1) for wave in waves]


def work(day, seconds, shift=0.0, payload=0.0, celsius=None, rate=100, gravity=None, **how):
    """`shift`, `payload` (kg at the tool) and `celsius` may each change from sample to sample.

    `how` is for `motion`, unless it has a `path` of that form.
    """
    t = np.arange(round(seconds * rate)) / rate
    position, velocity, acceleration = how.get("path") or motion(t, **how)
    model = pinocchio.buildModelFromXML(URDF)
    if gravity:
        model.gravity.linear = np.array(gravity, float)
    loads = []
    for _ in range(2):  # Without and with one kilogram.
        data, rows = model.createData(), zip(position, velocity, acceleration, strict=True)
        loads.append(np.array([pinocchio.rnea(model, data, *row).copy() for row in rows]))
        ball = pinocchio.Inertia(1.0, np.array([0.4, 0, 0]), np.zeros((3, 3)))
        model.appendBodyToJoint(3, ball, pinocchio.SE3.Identity())
    load = loads[0] + payload * (loads[1] - loads[0])
    temperature = np.full_like(load, np.nan) if celsius is None else celsius + 0 * load
    thick = np.exp(-0.03 * np.nan_to_num(temperature - 30))
    friction = np.tanh(velocity / 0.005) * (COULOMB + 0.05 * abs(load)) + thick * VISCOUS * velocity
    noise = np.random.default_rng(round(day * 1000)).normal(0, 0.03, load.shape) * COULOMB
    effort = load + ROTOR * acceleration + (1 + np.asarray(shift)) * friction + noise
    signals = {"position": position, "velocity": velocity, "effort": effort}
    return JointBlock.of(EPOCH + day * DAY + t, 3, temperature=temperature, **signals)


def shift_work(day, seconds, hall=21.0, warming=18.0, rate=50, **how):
    """One cycle over and over from a cold start, with no sensor of temperature."""
    t = np.arange(round(seconds * rate))[:, None] / rate
    celsius = hall - warming * np.expm1(-t / [300, 400, 500])
    block = work(day, seconds, celsius=celsius, rate=rate, cycle=20.0, **how)
    return replace(block, temperature=np.nan * block.temperature)


def feed(twin, *blocks):
    for block in blocks:
        twin.feed(Batch(block))
    twin.flush()
    return twin


def open_alerts(twin, category=None):
    return [
        a for a in twin.condition().alerts if a.cleared is None and category in (None, a.category)
    ]


def write_csv(path, block, joints=JOINTS):
    signals = "position", "velocity", "effort", "temperature"
    table = np.column_stack([block.t, *(getattr(block, signal) for signal in signals)])
    with path.open("w", newline="") as out:
        rows = csv.writer(out)
        rows.writerow(["time", *(f"{joint}.{signal}" for signal in signals for joint in joints)])
        rows.writerows([f"{cell:.6f}" for cell in row] for row in table)
    return path


@dataclass
class Done:
    code: int
    out: str
    err: str


def command(*arguments):
    """The `twin` command, within this process."""
    out, err, code = StringIO(), StringIO(), 0
    with patch.object(sys, "argv", ["twin", *map(str, arguments)]):
        try:
            with redirect_stdout(out), redirect_stderr(err):
                main()
        except SystemExit as leaving:
            code = leaving.code
    return Done(code, out.getvalue(), err.getvalue())


@dataclass
class Robot:
    """A folder with `robot.yaml`, the URDF and `state/`."""

    folder: Path

    def configure(self, joint=None, **keys):
        own = {"gear_ratio": 100, "max_correction": 6.0, **(joint or {})}
        joints = {name: dict(own) for name in JOINTS}
        document = {
            "robot": "three",
            "urdf": "three.urdf",
            "tool_links": ["tool"],
            "joints": joints,
        }
        self.folder.mkdir(exist_ok=True)
        (self.folder / "three.urdf").write_text(URDF)
        (self.folder / "robot.yaml").write_text(yaml.safe_dump(document | keys, sort_keys=False))
        return self

    @property
    def config(self):
        return load_config(self.folder / "robot.yaml")

    @property
    def state(self):
        return self.folder / "state"

    @property
    def places(self):
        return "--config", str(self.folder / "robot.yaml"), "--state", str(self.state)

    def __call__(self, *arguments):
        return command(*arguments, *self.places)

    def status(self):
        return json.loads(self("status", "--json").out)

    def twin(self, **how):
        """A twin that continues from the state, and stores nothing."""
        with Reader(self.state, self.config.robot) as reader:
            return TwinCore(self.config, reader.state(self.config), **how)

    def store(self, *blocks, baseline=False):
        with Session(self.config, self.state) as session:
            if baseline:
                session.twin.begin_baseline()
            feed(session.twin, *blocks)
            if baseline:
                session.twin.close_baseline()
            return session.save()
