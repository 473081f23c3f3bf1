"""A motor on a bench with an accelerometer, which shares no code with the simulated arm."""

import numpy as np

from twin_node.common.signals import VibrationChunk
from twin_node.core.vibration import SensorMonitor
from twin_node.model.config import SensorConfig

EPOCH = 1.75e9
RATE = 10_000
RATIO = 50
BEARING = {"outer_race": 3.585, "inner_race": 5.415, "rolling_element": 4.714}


def sensor(**keys):
    defaults = {"joint": "elbow", "topic": "/vibration", "rate_hz": RATE, "bearing": BEARING}
    return SensorConfig(**defaults | keys)


def steady(speed=25.0):
    """Motor turns against time."""
    return lambda t: speed * t


def to_and_fro(t):
    """Moves of 25 turns in a second, each way in turn, with a rest after each."""
    move, x = np.divmod(t, 1.3)
    travelled = 25 * np.sin(np.pi / 2 * np.minimum(x, 1)) ** 2
    return np.where(move % 2, 25 - travelled, travelled)


def knocks(turns, order, size=8.0, rate=RATE):
    """A 3 kHz ring, `order` times a turn."""
    t = np.arange(round(0.003 * rate)) / rate
    ring = size * np.exp(-t / 5e-4) * np.sin(2 * np.pi * 3000 * t)
    hits = np.diff(np.floor(order * turns), prepend=np.floor(order * turns[0])) != 0
    return np.convolve(hits, ring)[: len(turns)]


class Rig:
    """Feeds a monitor as the twin does, and keeps every (category, kind, level) that it found."""

    def __init__(self, rate=RATE, axes=1, seed=0, **keys):
        self.config = sensor(**{"rate_hz": rate} | keys)
        self.monitor = SensorMonitor("accel", self.config, RATIO)
        self.rate, self.axes, self.rng = rate, axes, np.random.default_rng(seed)
        self.now, self.found = EPOCH, set()

    def run(self, seconds, turns=None, sound=None, *, chunk=0.1, load=5.0, **spoil):
        """`sound(noise, turns)` gives the samples. `chunks` and `motion` spoil what is sent."""
        turns = turns or steady()
        angle = turns(np.arange(round(seconds * self.rate)) / self.rate)
        x = self.rng.standard_normal((self.axes, len(angle)))
        x = (sound(x, angle) if sound else x).T.astype(np.float32)
        size = round(chunk * self.rate)
        chunks = [
            VibrationChunk("accel", self.now + i / self.rate, x[i : i + size])
            for i in range(0, len(x), size)
        ]
        chunks = list(spoil.get("chunks", list)(chunks))
        for start in np.arange(-0.5, seconds + 0.01, 0.5):
            t = start + np.arange(100) * 0.005
            position = turns(t) * 2 * np.pi
            velocity = (turns(t + 1e-4) - turns(t - 1e-4)) / 2e-4 * 2 * np.pi
            motion = self.now + t, position, velocity, np.full(len(t), load)
            self.monitor.add_motion(*spoil.get("motion", lambda *same: same)(*motion))
            while chunks and chunks[0].t + chunk <= self.now + start + 0.501:
                self.monitor.add_chunk(chunks.pop(0))
            self.monitor.update(self.now + start + 0.5)
            self._look()
        for late in chunks:
            self.monitor.add_chunk(late)
        self.monitor.flush()
        self._look()
        self.now += seconds + 20
        return self.monitor.reading

    def visit(self, times, *args, **keys):
        """Short recordings, far enough apart to be separate observations."""
        for _ in range(times):
            self.run(0.5, *args, **keys)
        return self.monitor.reading

    def baseline(self, seconds=4, *args, **keys):
        self.monitor.begin_baseline()
        self.run(seconds, *args, **keys)
        self.monitor.close_baseline()
        return self

    @property
    def open(self):
        return {(f.category, f.kind, f.level) for f in self.monitor.findings()}

    def _look(self):
        self.found |= self.open
