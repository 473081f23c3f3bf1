"""Measured bearings run to failure: warnings and forecasts, with what is judged left out.

python benchmarks/bearing_lives.py FOLDER  # It holds lives/.

It chooses the constants of `warning.py` and `vibration_rul.py`, from all lives for the product,
and without each life, each operating condition and each rig for the figures.

A life is caught if its first warning comes after its healthy stretch, which is model-labelled, and
a minute or more before its end. The RMS rule alarms on three snapshots in a row over the baseline's
mean plus three standard deviations. A forecast is judged for every minute from the first warning
on, and each life counts the same. The hour that a rise must last is set by judgement.
"""

import sys
from pathlib import Path

import numpy as np
from bearing_rigs import Bench
from scipy import stats

from twin_node.core.health.prognosis.vibration_rul import VibrationRul
from twin_node.core.vibration.warning import WearWarning

THRESHOLDS = np.geomspace(1.2, 4, 19)
IN_TIME = 60.0  # s before the end, after which a warning is too late.
MARGIN = 4  # Times the largest step of a sound bearing, in dB. Rigs differ by nearly as much.
GROUPS = {  # From a name such as femto_2_1: the rig, its speed and load, and the bearing.
    "life": lambda name: name,
    "condition": lambda name: name.split("_")[:2],
    "rig": lambda name: name.split("_")[0],
}


class Life:
    """What the twin saw at each snapshot after the baseline."""

    def __init__(self, path):
        life = dict(np.load(path))
        self.name, period, baseline = path.stem, float(life["period"]), int(life["baseline"])
        self.end = (len(life["x"]) - 1) * period + life["x"].shape[2] / life["rate"] + 0.01
        self.sound_until = life["healthy_until"] * self.end
        self.plain = rms_alarm(life["x"].std(axis=2).max(axis=1), baseline) * period
        bench, self.seen, self._warned = Bench(life), [], {}
        own = bench.assessor
        own.trend.declared = True
        for number, x in enumerate(life["x"]):
            bench.play(number * period, x)
            if number + 1 == baseline:
                own.close_baseline()
                self.healthy = own.warning.healthy
            elif own.rise:
                self.seen.append((own.t, own.tracker.total, own.diagnosis, own.rise))
        self.t, jumps = np.array([(t, rise.jump) for t, *_, rise in self.seen]).T
        self.held = np.minimum(jumps, np.roll(jumps, 1))  # For two snapshots.

        rul, self.minutes = VibrationRul(), []
        for t, *_, rise in self.seen:
            if (t + period) // 60 > t // 60 and t <= self.end - IN_TIME:
                rul = rul.plus(t, rise.index.value)
                self.minutes.append((t, t - (rul.began() or 0)))

    def warned(self, *constants):
        """The time of the first warning."""
        if constants not in self._warned:
            self._warned[constants] = self._replay(constants)
        return self._warned[constants]

    def _replay(self, constants):
        warning = WearWarning(*constants)
        warning.healthy = self.healthy
        for seen in self.seen:
            warning.judge(*seen, declared=False)
            if warning.level in ("warning", "critical"):
                return seen[0]
        return np.inf

    def caught(self, t):
        return bool(self.sound_until <= t <= self.end - IN_TIME)

    def after(self, constants):
        """For each minute after the warning, as logarithms: the rise's time and RUL over age."""
        age, rising = np.array(self.minutes).T
        return np.log([rising / age, (self.end - age) / age])[:, age >= self.warned(*constants)]


def rms_alarm(rms, baseline):
    """The last of three snapshots in a row over the baseline's mean plus 3 sd."""
    over = rms[baseline:] > rms[:baseline].mean() + 3 * rms[:baseline].std()
    runs = np.flatnonzero(np.convolve(over, np.ones(3)) == 3)
    return baseline + runs[0] if len(runs) else np.inf


def choose(lives):
    """`WARNING`, midway between too soon and too late; `JUMP`, well over any sound step."""
    sound = max(life.held[life.t < life.sound_until].max() for life in lives)
    counts = np.array([sum(a.caught(a.warned(x, np.inf)) for a in lives) for x in THRESHOLDS])
    best = THRESHOLDS[counts == counts.max()]
    return float(np.sqrt(best[0] * best[-1])), float(sound**MARGIN)


def line(lives, constants):
    """Least squares, in which each life weighs the same."""
    rows = [life.after(constants) for life in lives]
    weights = np.concatenate([np.ones(len(x)) / np.sqrt(len(x) or 1) for x, _ in rows])
    return np.polyfit(*np.concatenate(rows, axis=1), 1, w=weights)


def errors(life, constants, fit):
    rising, left = life.after(constants)
    return left - np.polyval(fit, rising)


def learn(lives, constants):
    """The line, the scale of its errors on lives that it has not seen, and degrees of freedom.

    None with too few lives to tell that scale.
    """
    if len(lives) < 3:
        return None
    fits = (line([other for other in lives if other is not life], constants) for life in lives)
    unseen = [errors(life, constants, fit) for life, fit in zip(lives, fits, strict=True)]
    scale = np.sqrt(np.mean([np.mean(each**2) for each in unseen if len(each)]))
    return line(lives, constants), scale, len(lives) - 2


def left_out(lives, group):
    print(f"\nEach {group} left out")
    print("life       WARNING  JUMP  warned     RMS  left, min  held  high/low  off by")
    caught, table = 0, []
    for life in lives:
        others = [a for a in lives if GROUPS[group](a.name) != GROUPS[group](life.name)]
        first = life.warned(*(constants := choose(others)))
        caught += life.caught(first)
        when = f"{first / life.end:8.1%}{life.plain / life.end:8.1%}{(life.end - first) / 60:11.1f}"
        print(f"{life.name:10}{constants[0]:8.2f}{constants[1]:6.2f}{when}", end="")
        if (model := learn(others, constants)) and first <= life.end - IN_TIME:
            fit, scale, freedom = model
            off, half = abs(errors(life, constants, fit)), scale * stats.t.ppf(0.9, freedom)
            table.append([np.mean(off <= half), np.exp(2 * half), np.exp(off.mean())])
            print("{:6.0%}{:10.0f}{:8.1f}".format(*table[-1]), end="")
        print()
    plain = sum(life.caught(life.plain) for life in lives)
    print(f"caught {caught} of {len(lives)}; the RMS rule {plain}")
    held, width, off = np.array(table).T
    print(f"held {held.mean():.0%}, high/low {np.median(width):.0f}, off by {off.mean():.1f}")


def main(folder):
    lives = [Life(path) for path in sorted(folder.glob("*.npz"))]
    print("From all lives: WARNING {:.2f}, JUMP {:.2f}".format(*choose(lives)))
    (exponent, offset), scale, freedom = learn(lives, ())
    print(f"SHARE {np.exp(offset):.2f}, EXPONENT {exponent:.2f}, ", end="")
    print(f"SCALE {scale:.2f}, FREEDOM {freedom}")
    shipped = (f"{life.warned() / life.end:.1%}" for life in lives)
    print("As shipped, warned at", *shipped)
    for group in GROUPS:
        left_out(lives, group)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "lives")
