"""The parts of a live twin, each in one process."""

import pickle
import time
from types import SimpleNamespace

import numpy as np
import pytest
from humanoid import FEET, Humanoid
from numpy.testing import assert_allclose, assert_array_equal
from plant import EPOCH

from twin_node.common.signals import JointBlock, VibrationChunk
from twin_node.inputs.arrays import ArrayReader
from twin_node.live import loop, samples
from twin_node.live.context import LoopContext
from twin_node.live.dating import Dater
from twin_node.live.memory import Mailbox, Queue
from twin_node.live.overload import Overload
from twin_node.live.processes import Owned


class SmallQueue(Queue):
    size = 4096


def test_a_half_written_letter_is_not_read():
    box = Mailbox()
    assert box.read() is None
    box.post(b"whole")
    assert Mailbox(box.descriptor).read() == b"whole"
    assert box.after(box.posted) is None
    for place in (0, 17):  # In its time, and in its message.
        box.post(b"whole")
        box._memory[place] ^= 1
        assert box.read() is None


def test_a_queue_delivers_in_order_all_that_it_took_lap_after_lap():
    rng, writer = np.random.default_rng(0), SmallQueue()
    reader, put, taken, refused = SmallQueue(writer.descriptor), [], [], 0
    for _ in range(300):
        for message in map(rng.bytes, rng.integers(0, 300, rng.integers(20))):
            fits = writer.put(message)
            put, refused = put + [message] * fits, refused + (not fits)
        taken += (each for _, each in zip(range(rng.integers(20)), reader.take(), strict=False))
    assert [*taken, *reader.take()] == put
    assert min(refused, len(put)) > 200
    assert writer.empty


def test_lasting_lag_sheds_analysis_until_well_after_it_is_over():
    overload = Overload()
    assert [overload.shedding(lag, 0) for lag in (2.0, 0.1)] == [True, False]
    assert not overload.findings()
    for now in (1, 2, 3):
        overload.shedding(2.0, now)
    assert [finding.kind for finding in overload.findings()] == ["overload"]
    assert [overload.shedding(0.1, now) for now in (12, 14)] == [True, False]


def test_every_signal_reaches_the_estimator_as_feed_would_give_it(tmp_path):
    config, rng = Humanoid(tmp_path, walking=True).config(), np.random.default_rng(0)
    reader, t, joints = ArrayReader(config), EPOCH + np.arange(4), len(config.joints)
    given = {k: rng.random(x.shape) for k, x in vars(JointBlock.of(t, joints)).items()}
    del given["t"], given["contact"]
    contact = {foot: rng.integers(2, size=4) for foot in FEET}
    given["temperature"][1] = np.nan
    chunk = VibrationChunk("accel", EPOCH, rng.random((5, 3), np.float32))
    messages = [samples.pack_chunk(0.0, chunk)]
    for i, time_ in enumerate(t.tolist()):
        row = {k: None if np.isnan(x[i]).all() else x[i].tolist() for k, x in given.items()}
        signals = reader.signals((), row, {foot: x[i] for foot, x in contact.items()})
        messages.append(samples.pack_sample(0.0, time_, signals))

    waiting = iter(messages)
    (first, more), (second, _) = (samples.unpack(waiting, joints) for _ in range(2))
    assert (more, len(second.joints)) == (True, 1)
    assert_array_equal(first.chunks[0].samples, chunk.samples)
    fed = JointBlock.of(t, joints, **reader.signals((4,), given, contact))
    for name, column in vars(JointBlock.join([first.joints, second.joints])).items():
        assert_array_equal(column, vars(fed)[name], name)


def dated(t, now, simulated=False, newest=-np.inf, wall=None):
    """Each sample's date less the epoch; NaN for one that is kept from the state."""
    dater, dates = Dater(simulated, newest), []
    for each in zip(t, now, EPOCH + now if wall is None else wall, strict=True):
        date = dater.date(*each) - EPOCH
        dates.append(np.nan if dater.racing else date)
    return np.array(dates)


NOW = np.arange(0, 100, 0.05)


@pytest.mark.parametrize(
    "t", [NOW, NOW + 7e5, NOW % 7, EPOCH + NOW], ids=["zero", "boot", "episodes", "Unix"]
)
def test_any_clock_of_a_robot_is_dated_by_the_wall(t):
    assert_allclose(dated(t, NOW), NOW, atol=1e-5)


def test_a_clock_that_paused_is_dated_anew_and_one_that_is_set_or_skewed_is_no_simulator():
    now = NOW + 3600 * (NOW > 50)
    assert_allclose(dated(NOW, now), now, atol=1e-5)
    assert_allclose(dated(EPOCH + now, NOW, wall=EPOCH + now), now, atol=1e-5)
    assert_allclose(dated(EPOCH + 900 + NOW, NOW), 900 + NOW, atol=1e-5)
    assert_allclose(dated(EPOCH - 900 + NOW, NOW / 50), NOW - 900, atol=1e-5)  # A log, read back.


@pytest.mark.parametrize("start", [0, EPOCH])
def test_a_fast_simulator_reaches_a_real_state_for_seconds_only_however_it_pauses(start):
    dates = dated(start + NOW, NOW / 50 + 10 * (NOW // 20))
    assert np.isnan(dates[NOW > 5.5]).all()


def test_a_robot_that_sent_a_burst_is_believed_again():
    now = np.maximum(NOW - 8, 0)
    assert_allclose(dated(NOW, now)[NOW > 30], now[NOW > 30], atol=1e-5)


def test_simulated_dates_go_on_from_the_state_with_a_gap_at_each_reset():
    dates = dated(np.tile(NOW[:500], 4), NOW / 50, simulated=True, newest=EPOCH + 1000)
    assert dates[0] == 1001
    assert_allclose(np.diff(dates), np.where(np.arange(1, 2000) % 500, 0.05, 1), atol=1e-5)


@pytest.mark.parametrize("simulated", [False, True])
def test_an_estimator_that_is_behind_costs_a_robot_its_corrections_and_says_what_is_lost(
    aged, simulated, monkeypatch, caplog
):
    """It posts its models, but takes no samples."""
    context = LoopContext(aged.config, aged.state, simulated, None, SmallQueue())
    twin, own = aged.twin(), loop.Loop(context)
    letter = pickle.dumps((twin.correction().to_bytes(), twin.latent))
    start, torques = time.monotonic(), []
    clock = SimpleNamespace(monotonic=lambda: start + t, time=lambda: EPOCH + t)
    for module in ("loop", "memory"):
        monkeypatch.setattr(f"twin_node.live.{module}.time", clock)
    for t in np.arange(400) / 100:
        context.models.post(letter)
        if not t:
            context.ownership.post(pickle.dumps(Owned(aged.state, twin.now)))
            own.begin()
        signals = {"position": np.full(3, 0.4 * t), "velocity": np.full(3, 0.4)}
        torques.append(own.step(float(t), signals).torque[1])
        own.watch()
    assert torques[150] > 3
    assert (torques[-1], own.stale) == ((torques[150], False) if simulated else (0, True))
    assert own.lost == 400 - len(list(context.samples.take())) > 300
    assert [each.kind for each in pickle.loads(context.findings.read())] == ["messages_dropped"]
    assert [message.split()[1] for message in caplog.messages] == ["come", "estimator"][
        : 2 - simulated
    ]


def test_the_latent_glides_to_each_new_reading_at_25_hz(aged):
    context = LoopContext(aged.config, aged.state, True, None, SmallQueue())
    twin, own = aged.twin(), loop.Loop(context)
    model, seen = twin.correction().to_bytes(), []
    context.ownership.post(pickle.dumps(Owned(aged.state, twin.now)))
    for k, level in enumerate((0.2, 1.0)):
        context.models.post(pickle.dumps((model, level * np.ones((2, 3, 5)) * [[[1]], [[0.5]]])))
        if not k:
            own.begin()
        seen += [own.step(k + i / 500, {"position": np.zeros(3)}) for i in range(500)]
    latent = np.array([out.latent[0, 0] for out in seen])
    assert (latent[:500] == 0.2).all()
    assert np.count_nonzero(np.diff(latent[500:]) > 0) in (24, 25)
    assert np.diff(latent).max() < 0.3
    assert latent[750] > 0.95
    assert_allclose(seen[600].confidence, seen[600].latent / 2)
