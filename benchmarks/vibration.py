"""What six fast sensors cost, and faults planted in the simulated arm, found by the whole twin.

python benchmarks/vibration.py [cost] [arm]
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy import signal

from twin_node.common.signals import VibrationChunk
from twin_node.core.twin import TwinCore
from twin_node.core.vibration import SensorMonitor
from twin_node.model.config import parse_config
from twin_node.sim import JOINTS, Life, robot_document

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))
from vibration_rig import BEARING, knocks, sensor, to_and_fro

DAY, DAYS = 86400.0, 45
RATE, CHUNK, SECONDS, SENSORS = 50_000, 2_500, 60, 6


def cost():
    """Three axes each, on motors that move to and fro. The first has a pit in its outer race."""
    noise = np.random.default_rng(0).standard_normal((SECONDS * RATE, 3), np.float32)
    pit = knocks(to_and_fro(np.arange(len(noise)) / RATE), BEARING["outer_race"], rate=RATE)
    sounds = [noise + pit[:, None].astype(np.float32), *[noise] * (SENSORS - 1)]
    monitors = [SensorMonitor("accel", sensor(rate_hz=RATE), 1.0) for _ in sounds]
    start, named = time.process_time(), None
    for first in range(0, len(noise), RATE // 2):
        t = first / RATE + np.arange(500) / 1000
        position = 2 * np.pi * to_and_fro(t)
        for monitor, sound in zip(monitors, sounds, strict=True):
            for i in range(first, first + RATE // 2, CHUNK):
                monitor.add_chunk(VibrationChunk("accel", i / RATE, sound[i : i + CHUNK]))
            monitor.add_motion(t, position, t * np.nan, np.ones(len(t)))
            monitor.update(t[-1])
        named = named or (monitors[0].reading.fault == "outer_race" and t[-1])
    ours, start = (time.process_time() - start) / SECONDS, time.process_time()
    for frame in noise.reshape(-1, 2 * CHUNK, 3):
        np.fft.rfft(abs(signal.hilbert(frame, axis=0)), axis=0)
    plain = SENSORS * (time.process_time() - start) / SECONDS
    print(f"{ours:.1%} of a core; one envelope spectrum of every sample takes {plain:.1%}")
    print(f"named after {named:.1f} s:", *(monitor.reading.fault for monitor in monitors))


def planted(fault, seed):
    """The elbow wears and the shoulder does not. Program and payload change from day to day."""
    document = robot_document()
    for each in document["vibration"].values():
        each["gears"] = [{"type": "strain_wave"}]
    life = Life(1.75e9, days=DAYS, seconds=10, fault=fault, part=1.5, seed=seed)
    twin, elbow, forecast = TwinCore(parse_config(document)), JOINTS.index("elbow"), None
    twin.begin_baseline()
    for day, batch in enumerate(life.recordings(), 1):
        twin.feed(batch)
        twin.close_baseline() if day == life.baseline_days else twin.flush()
        if twin._parts.vibration.alarmed(elbow):
            forecast = forecast or twin.condition().joints["elbow"].forecast.remaining
    onset = np.argmax(life.truth.pitting[:, elbow] > 0)
    due = np.argmax(life.truth.friction_shift[:, elbow] >= twin.config.limits.friction_warning)
    print(f"{fault}: pitting from day {onset}, true friction at its warning on day {due}")
    for alert in twin.condition().alerts:
        if alert.category == "wear" or alert.sensor:
            day = (alert.raised - life.truth.t[0]) / DAY
            print(f"  day {day:.0f}: {alert.level} {alert.kind} on {alert.joint}")
    if forecast:
        low, median, high = forecast.low / 24, forecast.median / 24, forecast.high / 24
        print(f"  first forecast {median:.1f} days ({low:.1f} to {high:.1f})", flush=True)


def arm():
    for seed, fault in enumerate(("outer_race", "inner_race", "rolling_element", "gear")):
        planted(fault, seed)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("cost", "arm"):
        {"cost": cost, "arm": arm}[name]()
