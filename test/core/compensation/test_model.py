"""The correction model's bytes, against a message that is laid out here from the docs alone."""

import struct

import numpy as np
import pytest

from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.model import CorrectionModel

RECORDS = [
    *(-1, 1, -4, 4, -2, 2, 10, 100, 0.02, 0, 0, 0),
    *(-2, 2, -6, 6, -8, 8, 5, 200, 0.03, 0.1, 7, 3),
]


def channel(name, values):
    return struct.pack(f"<16sQ{len(values)}d", name, len(values), *values)


EFFORT = channel(b"effort", RECORDS)


def message(channels=EFFORT, version=1, joints=2):
    return b"TWINCORR" + struct.pack("<II", version, joints) + channels


def changed(place, value):
    return message(channel(b"effort", [*RECORDS[:place], value, *RECORDS[place + 1 :]]))


def test_the_documented_layout_is_read_and_written():
    model = CorrectionModel.from_bytes(message())
    assert {name: values[..., 1].tolist() for name, values in vars(model.effort).items()} == {
        "velocity": [-2, 2],
        "at_reference": [-6, 6],
        "at_measured": [-8, 8],
        "limit": 5,
        "slew": 200,
        "rest_speed": 0.03,
        "take_up": 0.1,
        "brake": 7,
        "brake_limit": 3,
    }
    assert model.to_bytes() == message()


def test_an_unknown_channel_is_skipped_wherever_it_stands():
    other = channel(b"sixteen_letters_", [np.nan] * 4)
    for channels in (other + EFFORT, EFFORT + other):
        assert CorrectionModel.from_bytes(message(channels)).to_bytes() == message()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "unknown format"),
        (b"twincor1" + message()[8:], "unknown format"),
        (message(version=2), "version 2, where 1"),
        (message(b""), "no `effort`"),
        (message()[:-8], "middle of a channel"),
        (message() + b"more", "middle of a channel"),
        (message(joints=0), "does not hold 0 joints"),
        (message(joints=5), "does not hold 5 joints"),
        (message(joints=3), "8 values a joint"),
        (changed(1, -1), "`velocity` must rise"),
        (changed(2, np.nan), "`at_reference` is out of range"),
        (changed(6, -1), "`limit` is out of range"),
        (changed(7, 0), "needs a slew rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_refused_with_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        CorrectionModel.from_bytes(data)


def test_it_is_evaluated_as_documented():
    corrector, t, position, setpoint = Corrector(2), 0.0, np.zeros(2), np.zeros(2)
    corrector.load(CorrectionModel.from_bytes(message()), 0.0)

    def held(seconds, velocity, reference=np.nan):
        nonlocal t, position, setpoint
        for _ in range(round(seconds / 0.01)):
            t, position = t + 0.01, position + 0.01 * velocity
            setpoint = setpoint + 0.01 * np.nan_to_num(reference)
            state = position, np.full(2, velocity), setpoint, np.full(2, reference)
            torque = corrector.step(t, t, *state).torque
        return torque

    assert held(1.2, 0.5) == pytest.approx([1, 2])
    assert held(0.2, 3.0) == pytest.approx([2, 5])  # Beyond the last knot; at the limit.
    assert held(0.2, -3.0, -0.5) == pytest.approx([-2, -1.5])
    held(0.01, 3.0, 0.5)
    halfway = held(0.1, 3.0, 0.5)
    assert halfway == pytest.approx([2, 1.5 - 7 * 0.5**2])
