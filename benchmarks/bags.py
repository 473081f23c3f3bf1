"""What would the libraries cost where the twin reads bags by itself? CPU µs for each message."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from mcap.reader import make_reader
from rosbags.rosbag2 import Reader

from twin_node.inputs.messages.fast import StateReader
from twin_node.inputs.messages.inputs import JOINT_STATE
from twin_node.inputs.messages.states import StateDecoder
from twin_node.inputs.recordings.bags.mcap import Mcap
from twin_node.sim import JOINTS

sys.path.append(str(Path(__file__).parents[1] / "test"))
from bagging import joint_states, types, write_bag

COUNT, BATCH = 100_000, 2000


def cost(name, work):
    """The best of five, for `work()`, which gives something to run through."""
    seconds = []
    for _ in range(5):
        began = time.process_time()
        for _ in work():
            pass
        seconds.append(time.process_time() - began)
    print(f"{name:42} {min(seconds) / COUNT * 1e6:5.1f}")


def main(folder):
    values = np.random.default_rng(0).normal(size=(3, COUNT, len(JOINTS)))
    bag = write_bag(folder / "bag", joint_states(JOINTS, 1e9 + np.arange(COUNT) / 1e3, *values))
    with Reader(bag) as reader, next(bag.glob("*.mcap")).open("rb") as file:
        own, raws = Mcap(file), [raw for _, _, raw in reader.messages()]
        cost("file to messages: the twin", lambda: own.pages(own.channels))
        cost("file to messages: rosbags", reader.messages)
        file.seek(0)
        cost("file to messages: mcap", make_reader(file).iter_messages)
    decoder, store = StateDecoder(JOINTS), types()
    batches = [raws[first : first + BATCH] for first in range(0, COUNT, BATCH)]
    cost(
        "decode: the twin, in batches",
        lambda: (decoder.decode(b, [0] * BATCH, print) for b in batches),
    )
    cost("decode: the twin, one at a time", lambda: map(StateReader(JOINTS).read, raws))
    cost("decode: rosbags", lambda: (store.deserialize_cdr(raw, JOINT_STATE) for raw in raws))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
