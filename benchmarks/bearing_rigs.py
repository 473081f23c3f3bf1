"""Measured bearings with seeded faults: the part named, with each rig left out of the tuning.

python benchmarks/bearing_rigs.py FOLDER  # It holds bearings/.

Each of three rigs is judged, with no baseline, by the thresholds that do best on the other two. The
textbook rule takes the tallest three harmonics in the envelope spectrum above 2 kHz.
"""

import sys
from collections import Counter
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import signal

from twin_node.core.vibration import diagnosis
from twin_node.core.vibration.assessor import Assessor
from twin_node.core.vibration.framing import Framer
from twin_node.core.vibration.kinematics import bearing_signatures
from twin_node.core.vibration.quality import Quality
from twin_node.core.vibration.shaft import KNOTS, Turning
from twin_node.model.config import SensorConfig
from twin_node.model.config.sensors import BearingGeometry

PARTS = ("outer_race", "inner_race", "rolling_element")
OUTCOMES = ("right", "wrong", "unclear", "none")
GRID = {
    "CLEAR": np.geomspace(5, 80, 9),
    "CLEAR_HUMP": np.linspace(1.2, 2.4, 7),
    "IMPULSIVE": np.linspace(1, 1.75, 4),
}
WRONG = 3  # Right names that one wrong name undoes, in choosing the constants.
OTHER_BEARINGS = 100  # Geometries under which each healthy record is judged as well.


class Bench:
    """A record's bearing at its steady speed."""

    def __init__(self, record):
        bearing = dict(zip(PARTS, record["orders"].tolist(), strict=True))
        self.record, self.speed = record, float(record["rpm"]) / 60
        self.sensor = SensorConfig(
            joint="rig", topic="rig", rate_hz=float(record["rate"]), bearing=bearing
        )
        self.assessor, self.quality = Assessor(self.sensor), Quality("rig", self.sensor)

    def play(self, t, x):
        """One unbroken run of (axes, samples)."""
        framer, live = Framer(self.sensor.rate_hz, 0.0, False), np.ones(len(x), bool)
        for frame in framer.add(t, x.T * self.record["scale"]) + framer.close():
            turns = self.speed * np.linspace(frame.t, frame.end, KNOTS)
            self.assessor.add(frame, live, Turning(turns, self.speed, np.nan), self.quality)
        self.assessor.interrupt()
        self.assessor.judge()
        return self

    def fault(self):
        signatures = bearing_signatures(self.sensor.bearing)
        return diagnosis.diagnose(self.assessor.tracker, signatures, {}).fault


def textbook(record):
    """The part with the tallest three harmonics in the envelope spectrum above 2 kHz."""
    rate = float(record["rate"])
    high = signal.sosfilt(signal.butter(4, 2000, "highpass", fs=rate, output="sos"), record["x"])
    hz, power = signal.periodogram(abs(signal.hilbert(high)), rate, "hann")
    heights = np.zeros(len(PARTS))
    for harmonic in (1, 2, 3):
        off = abs(hz / (harmonic * record["orders"][:, None] * record["rpm"] / 60) - 1)
        heights += [np.sqrt(power[o < 0.02].max() / np.median(power[o < 0.2])) / 3 for o in off]
    return PARTS[heights.argmax()] if heights.max() > 4 else "none"


def outcome(truth, said):
    return "right" if said == truth else said if said in ("none", "unclear") else "wrong"


def show(title, truths, outcomes):
    tally = Counter(zip(truths, outcomes, strict=True))
    for truth in (*PARTS, "none"):
        print(f"{title:14}{truth:16}", *(f"{tally[truth, o]:2} {o}" for o in OUTCOMES), sep="  ")


def rig_of(name):
    """CWRU's two ends have different bearings, and each its own sensor."""
    source, _, place, *_ = name.split("_")
    return f"{source} {place[:2]}" if source == "cwru" else source


def left_out(benches, truths, rigs):
    """Each rig's outcomes, under the middle of the constants that do best on the others."""
    settings, table = list(product(*GRID.values())), []
    for values in settings:
        with patch.multiple(diagnosis, **dict(zip(GRID, values, strict=True))):
            table.append([outcome(t, b.fault()) for t, b in zip(truths, benches, strict=True)])
    table, outcomes = np.array(table), np.empty(len(rigs), object)
    scores = (table == "right") - WRONG * (table == "wrong").astype(int)
    places = np.array(list(np.ndindex(*map(len, GRID.values()))))
    for rig in sorted(set(rigs)):
        totals = scores[:, rigs != rig].sum(axis=1)
        best = np.flatnonzero(totals == totals.max())
        chosen = best[((places[best] - places[best].mean(axis=0)) ** 2).sum(axis=1).argmin()]
        print(f"without {rig}:", *map("{} {:.2f}".format, GRID, settings[chosen]))
        outcomes[rigs == rig] = table[chosen, rigs == rig]
    return outcomes


def other_bearings(healthy):
    """A healthy record has no fault, whatever bearing it is said to be of."""
    rng = np.random.default_rng(1)
    named = total = 0
    for _ in range(OTHER_BEARINGS):
        elements, pitch = int(rng.integers(7, 14)), rng.uniform(4, 5.5)
        orders = BearingGeometry(elements=elements, element_diameter=1, pitch_diameter=pitch).orders
        for record in healthy:
            other = record | {"orders": np.array([getattr(orders, part) for part in PARTS])}
            said = Bench(other).play(0.0, record["x"][None]).fault()
            named, total = named + (said in (*PARTS, "cage")), total + 1
    print(f"healthy records under other geometries: a part is named in {named} of {total}")


def main(folder):
    paths = sorted(folder.glob("*.npz"))
    records = [dict(np.load(path)) for path in paths]
    truths = [str(record["fault"]) for record in records]
    benches = [Bench(record).play(0.0, record["x"][None]) for record in records]
    rigs = np.array([rig_of(path.stem) for path in paths])
    show("rig left out", truths, left_out(benches, truths, rigs))
    show("as shipped", truths, map(outcome, truths, (bench.fault() for bench in benches)))
    show("textbook", truths, map(outcome, truths, map(textbook, records)))
    other_bearings([record for record in records if record["fault"] == "none"])


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "bearings")
