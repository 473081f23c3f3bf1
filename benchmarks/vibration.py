"""What six fast sensors cost, and faults planted in the simulated arm, found by the whole twin.

python benchmarks/vibration.py [cost] [arm]

Each life of the arm has 45 days, recorded for 10 s a day, with changing programs, payloads and
temperatures. The table has the first day on which each source would warn alone, and on which the
joint's one alert opens. The simulator's levels are assumed, and do not depend on temperature.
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
from twin_node.sim.arm import SENSED

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))
from vibration_rig import BEARING, knocks, sensor, to_and_fro

DAYS, FIRST_SEED = 45, 100
NOISY = {"sensor_noise": 1.0}  # m/s², as far from the joint and among other machines.
UNEVEN = {"unevenness": 1.0}  # As much torque ripple as the added friction can make.
PITS = "outer_race", "inner_race", "rolling_element"
LIVES = [
    *((fault, {"fault": fault}) for fault in PITS),
    *((f"{fault}, noisy sensor", {"fault": fault} | NOISY) for fault in PITS),
    ("tooth", {"fault": "gear"} | UNEVEN),
    *[("tooth, noisy sensor", {"fault": "gear"} | UNEVEN | NOISY)] * 2,
    *[("no pit", {"fault": None} | UNEVEN)] * 3,
    *((f"{fault}, no geometry", {"fault": fault, "geometry": False}) for fault in PITS[:2]),
    *((f"{fault}, noisier sensor", {"fault": fault, "sensor_noise": 2.5}) for fault in PITS),
    ("sound", {"sound": True}),
    ("sound, no thermometers", {"sound": True, "temperature": False}),
]
COLUMNS = "pitting", "vibration", "motor_ripple", "friction", "following_error", "joined"
COLUMNS += "corroborated", "sensor half", "drive half"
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


def lived(seed, geometry=True, **how):
    """The first day on which each thing was seen, by joint, and on which the pitting began."""
    document = robot_document()
    for each in document["vibration"].values():
        each |= {"gears": [{"type": "strain_wave"}]} if geometry else {"bearing": None}
    life = Life(1.75e9, days=DAYS, seconds=10, part=1.5, seed=seed, **how)
    twin, first = TwinCore(parse_config(document)), {joint: {} for joint in JOINTS}
    twin.begin_baseline()
    for day, batch in enumerate(life.recordings()):
        twin.feed(batch)
        twin.close_baseline() if day + 1 == life.baseline_days else twin.flush()
        for joint, name in seen(twin):
            first[joint].setdefault(name, day)
    if (pitted := life.truth.pitting[:, JOINTS.index("elbow")] > 0).any():
        first["elbow"]["pitting"] = int(pitted.argmax())
    return first


def seen(twin):
    """A source that is over its own limit would have warned alone: joining changes none."""
    for alert in twin.condition().alerts:
        if alert.category == "wear" and alert.level != "info":
            yield alert.joint, "joined"
            if alert.confidence == "corroborated":
                yield alert.joint, "corroborated"
            for source in (each for each in alert.sources if not each["supporting"]):
                yield alert.joint, "vibration" if source["sensor"] else source["kind"]
                if source["sensor"] and source["kind"] != "vibration":
                    yield alert.joint, f"named {source['kind']}"
        elif alert.sensor and alert.level != "info":
            yield alert.joint, alert.kind
    for joint, own in twin.state("health")["health"].joints.items():
        for name in (name for name, (elevated, _) in own.elevated.items() if elevated):
            yield joint, "sensor half" if name.startswith("vibration") else "drive half"


def arm():
    """The elbow wears. Program, payload and temperature change from day to day."""
    print("First day of:", *COLUMNS, sep=" | ")
    false, halves, joints, sensed = [], [], 0, 0
    for seed, (title, how) in enumerate(LIVES, FIRST_SEED):
        first = lived(seed, **how)
        if not how.get("sound"):
            days = first.pop("elbow")
            others = (f"{name} {day}" for name, day in days.items() if name not in COLUMNS)
            print(title, *(days.get(name, "-") for name in COLUMNS), *others, sep=" | ", flush=True)
        joints, sensed = joints + len(first), sensed + len(first.keys() & set(SENSED))
        false += [(seed, joint, own) for joint, own in first.items() if "joined" in own]
        halves += [(seed, joint, own) for joint, own in first.items() if own]
    print(f"{len(false)} warnings on {joints} sound joints, {sensed} of them with a sensor", *false)
    print(f"{len(halves)} of them ever had a side half way, or a sensor's flaw", *halves)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("cost", "arm"):
        {"cost": cost, "arm": arm}[name]()
