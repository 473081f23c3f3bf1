"""Measured bearings: parts named, warnings and forecasts, each beside the plain method.

python benchmarks/bearing_rigs.py FOLDER  # It holds bearings/ and lives/.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import signal

from twin_node.common.signals import VibrationChunk
from twin_node.core.health.prognosis import Prognosis
from twin_node.core.vibration import SensorMonitor, examine
from twin_node.model.config import SensorConfig

PARTS = ("outer_race", "inner_race", "rolling_element")


def sensor(record):
    bearing = dict(zip(PARTS, record["orders"].tolist(), strict=True))
    return SensorConfig(joint="rig", topic="rig", rate_hz=float(record["rate"]), bearing=bearing)


def textbook(x, record):
    """The part with the tallest three harmonics in the envelope spectrum above 2 kHz."""
    rate = float(record["rate"])
    high = signal.sosfilt(signal.butter(4, 2000, "highpass", fs=rate, output="sos"), x)
    hz, power = signal.periodogram(abs(signal.hilbert(high)), rate, "hann")
    heights = np.zeros(len(PARTS))
    for harmonic in (1, 2, 3):
        off = abs(hz / (harmonic * record["orders"][:, None] * record["rpm"] / 60) - 1)
        heights += [np.sqrt(power[o < 0.02].max() / np.median(power[o < 0.2])) / 3 for o in off]
    return PARTS[heights.argmax()] if heights.max() > 4 else "none"


def seeded_faults(folder):
    tallies = {"twin": Counter(), "textbook": Counter()}
    for path in sorted(folder.glob("*.npz")):
        record = dict(np.load(path))
        x, truth = record["x"] * float(record["scale"]), str(record["fault"])
        ours = examine("rig", x, sensor(record), float(record["rpm"])).reading.fault
        for tally, said in zip(tallies.values(), (ours, textbook(x, record)), strict=True):
            outcome = "right" if said == truth else said if said in ("none", "unclear") else "wrong"
            tally[truth, outcome] += 1
    for method, tally in tallies.items():
        for truth in (*PARTS, "none"):
            counts = (f"{tally[truth, o]:2} {o}" for o in ("right", "wrong", "unclear", "none"))
            print(f"{method:9}{truth:16}", *counts, sep="  ")


def minutes(life):
    """For each minute after the baseline: the time, whether it is alerted, and the forecast."""
    monitor, prognosis = SensorMonitor("rig", sensor(life), 1.0), Prognosis(0.5, None)
    period, speed = float(life["period"]), float(life["rpm"]) * np.pi / 30
    during = np.arange(-0.02, life["x"].shape[2] / life["rate"] + 0.04, 0.02)
    monitor.begin_baseline()
    for number, x in enumerate(life["x"]):
        now, samples = number * period, (x.T * life["scale"]).astype(np.float32)
        monitor.add_motion(now + during, speed * (now + during), *[during * np.nan] * 2)
        monitor.add_chunk(VibrationChunk("rig", now, samples))
        monitor.update(now + during[-1])
        if number + 1 == life["baseline"]:
            monitor.close_baseline()
        if (now + period) // 60 > now // 60:
            alerted = any(f.category == "wear" and f.level != "info" for f in monitor.findings())
            index = getattr(monitor.reading.health_index, "value", None)
            prognosis.add(now, now, None, None, index, alerted)
            yield now, alerted, prognosis.forecast.remaining if alerted else None


def rms_alarm(life):
    """The first of three snapshots in a row over the baseline's mean plus 3 sd."""
    rms, count = life["x"].std(axis=2).max(axis=1), int(life["baseline"])
    over = rms[count:] > rms[:count].mean() + 3 * rms[:count].std()
    runs = np.flatnonzero(np.convolve(over, np.ones(3)) == 3)
    return (count + runs[0]) * life["period"] if len(runs) else np.inf


def scores(truth, forecasts):
    """The share held, high over low, and the factor by which the median is typically off."""
    low, median, high = forecasts.T
    held = np.mean((low <= truth) & (truth <= high))  # A missing forecast is a miss.
    return held, np.nanmedian(high / low), np.exp(np.nanmean(abs(np.log(median / truth))))


def lives(folder):
    print("life       alert    RMS  left, h | held high/low off by | the same from time alone")
    table = []
    for path in sorted(folder.glob("*.npz")):
        life = dict(np.load(path))
        end, rows = (len(life["x"]) - 1) * float(life["period"]), list(minutes(life))
        first = next((t for t, alerted, _ in rows if alerted), np.inf)
        after = [(t, left) for t, _, left in rows if first <= t <= end - 60]
        print(f"{path.stem:10}{first / end:6.0%}{rms_alarm(life) / end:7.0%}", end="")
        if not after:
            print("  missed")
            continue
        t = np.array([t for t, _ in after])
        ours = 3600 * np.array([(f.low, f.median, f.high) if f else [np.nan] * 3 for _, f in after])
        # If now is any moment between the alert and the end, the 80% interval is 1/9 to 9 times.
        plain = np.outer(t - first + max(life["period"], 60) / 2, (1 / 9, 1, 9))
        table.append([*scores(end - t, ours), *scores(end - t, plain)])
        print(f"{(end - first) / 3600:9.2f}", *_cells(table[-1]))
    print(f"{'mean':32}", *_cells(np.mean(table, axis=0)))


def _cells(row):
    return ["| {:4.0%} {:8.0f} {:6.1f}".format(*half) for half in (row[:3], row[3:])]


if __name__ == "__main__":
    seeded_faults(Path(sys.argv[1]) / "bearings")
    lives(Path(sys.argv[1]) / "lives")
