"""Play on real hardware: found where a rig shows it, and not invented where there is none."""

import numpy as np
import pytest
from table_files import robot

from twin_node.estimation.gear import GearObserver
from twin_node.estimation.mechanism import load_mechanism
from twin_node.estimation.motion import Differentiator
from twin_node.intake import Cleaner
from twin_node.recordings import open_recording
from twin_node.signals import JointBlock, Unknown

COUNT = 2 * np.pi / 4096


def read(path, config):
    cleaner = Cleaner(config, [True] * len(config.joints))
    blocks = [cleaner.clean(batch.joints) for batch in open_recording(path, config).batches()]
    return JointBlock.join([*blocks, cleaner.flush()])


@pytest.mark.parametrize(
    "columns",
    [
        {"position": "pos (5)", "reference_position": "target pos (5)"},
        {"position": "target pos (5)"},
    ],
)
def test_a_servo_pulled_to_and_fro_rests_seven_counts_apart(measured, columns):
    columns = {**columns, "output_position": "pos (5)"}
    table = {key: {"columns": name, "counts_per_turn": 4096} for key, name in columns.items()}
    config = robot(["servo"], table={"time": "timestamp", **table})
    block = read(measured / "logs" / "feetech_backlash.csv", config)
    gear, derive = GearObserver(load_mechanism(config).joints), Differentiator(config).derive
    for start in range(0, len(block), 5):
        motion = derive(block[start : start + 5])
        nothing = np.full_like(motion.position, np.nan)
        gear.update(motion, nothing, nothing, (nothing[0], nothing[0]))

    assert gear.backlash(0).value == pytest.approx(7 * COUNT, abs=COUNT / 2)
    assert gear.backlash(0).sd < 2 * COUNT
    assert isinstance(gear.stiffness(0), Unknown)
