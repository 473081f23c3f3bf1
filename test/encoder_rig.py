"""One joint whose torque is written out by hand, so that no test rests on the simulator."""

from functools import cache

import numpy as np
from storing import stored
from table_files import EPOCH, robot

from twin_node.common.signals import Batch, JointBlock
from twin_node.core.twin import TwinCore
from twin_node.state.schema import TwinState

RATIO = 50
CONFIG = robot({"joint": {"gear_ratio": RATIO, "max_correction": 10.0}})


def run(day, dry=1.0, hump=1.5, ripple=0.0, noise=0.1, size=1.0, rate=100, seconds=30):
    """A sweep on a program of the day's own. Breakaway is `dry` × 5 Nm + `hump`."""
    rng, t = np.random.default_rng(day), np.arange(seconds * rate)[:, None] / rate
    pace, reach = rng.uniform([0.8, 2.0], [1.2, 3.0]), np.array([0.5, 0.15])
    waves = np.sin(pace * t), pace * np.cos(pace * t), -(pace**2) * np.sin(pace * t)
    q, v, a = (wave @ reach[:, None] for wave in waves)
    friction = np.sign(v) * (5 * dry + hump * np.exp(-((v / 0.06) ** 2))) + 8 * v
    torque = 1.5 * a + friction + ripple * np.sin(2 * RATIO * q) + rng.normal(0, noise, t.shape)
    signals = {"position": q, "velocity": v, "effort": size * torque}
    return JointBlock.of(EPOCH + day * 86_400 + t[:, 0], 1, **signals)


def restarted(twin):
    return TwinCore(CONFIG, stored(TwinState(**twin.state())))


@cache
def _commissioned(**how):
    twin = TwinCore(CONFIG)
    twin.begin_baseline()
    twin.feed(Batch(run(0, **how)))
    twin.close_baseline()
    return twin


def after(*runs, **baseline):
    """A twin that has had its baseline, and then these runs."""
    twin = restarted(_commissioned(**baseline))
    for block in runs:
        twin.feed(Batch(block))
    twin.flush()
    return twin


def save(block, path):
    table = np.column_stack([block.t, block.position, block.velocity, block.effort])
    header = "time,joint.position,joint.velocity,joint.effort"
    np.savetxt(path, table, "%.6f", ",", header=header, comments="")
    return path
