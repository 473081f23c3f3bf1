"""The fast loop's bytes, against its evaluator called with arrays."""

import numpy as np
import pytest
from bagging import joint_state, serialized, types

from twin_node.core.compensation.corrector import Corrector
from twin_node.core.compensation.model import CorrectionModel, EffortChannel
from twin_node.inputs.messages.inputs import JOINT_STATE
from twin_node.live.compiled import PythonCorrector, evaluator
from twin_node.ros.responder import Responder

SIGN, EACH = np.outer([-1, 1], [1, 2, 3]), np.ones(3)
EFFORT = EffortChannel(
    1e-4 * SIGN, 8.0 * SIGN, 4.0 * SIGN, *np.outer([50, 150, 0.02, 0, 0, 0], EACH)
)
MODEL = CorrectionModel(EFFORT).to_bytes()


@pytest.mark.parametrize("little_endian", [True, False])
@pytest.mark.parametrize("kind", [evaluator, PythonCorrector])
def test_a_reply_holds_the_corrections_of_its_state_and_reference(kind, little_endian):
    """`b` is never sent, the others come out of order, and a reference begins half way."""
    responder, expected = Responder("abc"), Corrector(3)
    responder.corrector, speed, seen = kind(3), np.array([0.5, np.nan, -1.0]), set()
    for corrector in (responder.corrector, expected):
        corrector.receive(MODEL, 0.0)
    for t in np.arange(1, 190) / 100:
        state = joint_state(100 + t, ["c", "x", "a"], t * speed[::-1], speed[::-1])
        raw = serialized(state, little_endian=little_endian)
        reference = (t * speed, speed) if t > 1.3 else ()
        if reference:
            responder.references.add(raw, 0)
        reply = types().deserialize_cdr(responder.answer(raw, 0, t), JOINT_STATE)
        torque, _ = expected.step(t, 100 + t, t * speed, speed, *reference)
        assert reply.effort == pytest.approx(torque, abs=1e-6)
        seen.add(tuple(torque.round(6)))
    assert {(4, 0, -12), (8, 0, -24)} <= seen
