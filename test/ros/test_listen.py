"""`twin listen` through real PortAudio, on virtual sound cards, over real DDS."""

import itertools
import os
import re
import signal
import subprocess
import time
from contextlib import ExitStack

import numpy as np
import pytest
import yaml
from live import member, stack, until
from played_fault import played
from sound_card import DIGIDUCER, FULL_SCALE, SoundCard, command, listening, wire
from vibration_rig import BEARING, knocks, to_and_fro

from twin_node.cli import application
from twin_node.common.errors import TwinError
from twin_node.model.config import parse_config

RATE = 16_000
RAMP = 500.0  # s for channel 1 to reach full scale, so that each sample says when it was taken.


@pytest.fixture
def card(program, tmp_path_factory):
    """Makes cards in `card.folder`, whose path is short enough for a socket's."""

    def make(name, sound=lambda t: np.full((len(t), 2), 0.9), **options):
        made = SoundCard(make.folder / str(next(numbers)), name, sound, **options)
        cleanup.callback(made.unplug)
        return made

    program("pulseaudio")
    make.folder, numbers = tmp_path_factory.mktemp("cards"), itertools.count()
    with ExitStack() as cleanup:
        yield make


def test_two_sensors_on_a_card_that_comes_and_goes(card, tmp_path):
    from twin_node.ros.inputs import Inputs
    from twin_node.ros.transport import Transport

    def heard(since):
        chunks.extend(inputs.take().chunks)
        return sum(chunk.t > since for chunk in chunks) >= 8

    def wait_to_hear():
        now = time.time() + 0.1
        until(lambda: heard(now), 30)

    def wait_for(words):
        until(lambda: words in "".join(process.said), 30)

    start, chunks = time.time(), []
    ours = card(DIGIDUCER, lambda t: np.column_stack([(t - start) / RAMP, 0 * t - 0.5]))
    microphone, another = card("microphone"), card(DIGIDUCER.replace("012345", "054321"))
    microphone.plug()
    sensors = {
        name: {"joint": "j", "topic": name, "rate_hz": RATE, "audio": audio}
        for name, audio in {
            "a": {"device": "333D01"},
            "b": {"device": "333d01", "channels": 2},
        }.items()
    }
    robot = {"robot": "r", "joints": {"j": {}}, "vibration": sensors}
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(robot))
    env = wire(card.folder, ours, microphone, another)
    with (
        stack() as side,
        listening(env, side.namespace, "--config", tmp_path / "robot.yaml") as process,
    ):
        inputs = Inputs(Transport(side.node), parse_config(robot))
        wait_for("not plugged in")
        ours.plug()
        wait_to_hear()

        # After some dropouts PulseAudio keeps no time for seconds, and the stream is opened anew.
        for _ in range(6):
            ours.stalled = True  # Samples go missing, and the driver says nothing.
            time.sleep(0.3)
            ours.stalled = False
            wait_to_hear()
            if "s of samples from" in "".join(process.said):
                break

        ours.unplug()
        another.plug()
        wire(card.folder, another, microphone, ours)
        wait_for("the device that was in use is not plugged in")
        ours.plug()
        wait_to_hear()

        recorder = member(process, "twin_node.inputs.audio")
        os.kill(recorder, signal.SIGSTOP)  # As a driver that hangs.
        wait_to_hear()

        process.send_signal(signal.SIGTERM)
        assert process.wait(10) == 0
        assert not member(process, "twin_node.inputs.audio")

    said = "".join(process.said)
    assert "s of samples from" in said
    assert "its samples have stopped" in said
    assert "Traceback" not in said
    second = np.concatenate([chunk.samples for chunk in chunks if chunk.sensor == "b"])
    assert second == pytest.approx(-0.5 * FULL_SCALE[1], rel=1e-5)
    first = [chunk for chunk in chunks if chunk.sensor == "a"]
    taken = np.array([chunk.samples[:, 0] for chunk in first], float) / FULL_SCALE[0] * RAMP
    stamps = np.array([chunk.t for chunk in first]) - start
    # After the dropout, PulseAudio's own times are early for some seconds.
    assert np.quantile(abs(stamps - taken[:, 0]), 0.4) < 0.02
    joined = abs(np.diff(stamps) - 0.05) < 0.025
    assert (~joined).sum() >= 3
    assert np.diff(taken[:, 0])[joined] == pytest.approx(0.05, abs=1e-4)
    assert np.diff(taken).max() < 2 / RATE


def test_a_device_that_will_not_do_is_refused_with_the_reason(card):
    def run(*arguments):
        done = subprocess.run(command(*arguments), env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    plain = card("USB Audio CODEC", choosy=True)
    plain.plug()
    env = wire(card.folder, plain)
    code, said = run("--list")
    assert (code, said.splitlines()[0]) == (0, "USB Audio CODEC")
    code, said = run("--device", "codec", "--topic", "a", "--rate", 2000, "--full-scale", 1)
    assert code == 2
    assert "cannot sample at 2000 Hz. It can at 8000, " in said


def test_a_fault_that_comes_late_and_drifts_is_named_live(program, tmp_path_factory):
    """benchmarks/listen.py does so with measured faults, and shows that alignment is needed."""

    def sound(s):
        return np.interp(s, t, shaking)

    program("pulseaudio")
    t = np.arange(45 * RATE) / RATE
    noise = np.random.default_rng(0).standard_normal(len(t))
    shaking = noise + knocks(to_and_fro(t), BEARING["inner_race"], rate=RATE)
    sensor = {"rate_hz": RATE, "bearing": BEARING}
    with played(tmp_path_factory.mktemp("played"), to_and_fro, sound, sensor) as robot:
        for _ in range(80):
            status = robot.run(0.5)["sensors"]["accel"]
            if status["fault"] in BEARING:
                break
        robot.listener.send_signal(signal.SIGINT)
        assert robot.listener.wait(10) == 0
    assert status["fault"] == "inner_race"
    assert status["clock"]["applied"] == pytest.approx(0.08, abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ([], "give a and b an `audio: {device: NAME}`"),
        (["c"], "has no sensor `c`; it has a, b"),
        (["--device", "card"], "name one of a and b"),
        (["a", "--device", "1"], "a device's number changes"),
        (["--rate", "8000"], "--rate goes with --topic"),
        (["--topic", "a"], "--topic takes --device"),
        (["--topic", "a b", "--device", "card"], "topic: 'a b' is not a ROS topic name"),
    ],
)
def test_what_to_type_instead(arguments, advice, tmp_path):
    sensors = {name: {"joint": "j", "topic": name, "rate_hz": RATE} for name in "ab"}
    robot = {"robot": "r", "joints": {"j": {}}, "vibration": sensors}
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(robot))
    with pytest.raises(TwinError, match=re.escape(advice)):
        application()(["listen", *arguments, "--config", str(tmp_path / "robot.yaml")])
