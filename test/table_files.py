"""Writes small tables and reads them back whole."""

from twin_node.common.signals import JointBlock
from twin_node.inputs.recordings import open_recording
from twin_node.model.config import parse_config

EPOCH = 1_750_000_000.0


def robot(joints=("a", "b"), **sections):
    joints = joints if isinstance(joints, dict) else dict.fromkeys(joints)
    return parse_config({"robot": "test", "joints": joints, **sections})


def write(folder, content, name="log.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, config=None, start=None):
    """All of a recording's joint samples, and its findings."""
    batches = list(open_recording(path, config or robot(), start).batches())
    return JointBlock.join([b.joints for b in batches]), [f for b in batches for f in b.findings]
