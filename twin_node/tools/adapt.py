"""Adapts the learned residual to one robot. The recordings need no labels, and age nothing."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from twin_node.common.errors import RecordingError, StateError, TwinError, needs_extra
from twin_node.common.signals import Array, Motion, Rows
from twin_node.common.thinning import ThinningBuffer
from twin_node.core.encoder.perceptron import Perceptron
from twin_node.core.encoder.residual import bounded
from twin_node.core.twin import TwinCore
from twin_node.inputs.recordings import open_recording
from twin_node.model.config import Config
from twin_node.state.schema import TwinState
from twin_node.state.session import Session

HELD_OUT = 0.2
"""The latest share of each joint's samples, which judges a fit to the others."""

LEAST_GAIN = 0.01
"""The share by which the held-out error must fall. A smaller gain is as likely luck."""

SPACING = 0.01
"""Seconds between the samples that are kept. Closer ones say much the same."""

FEWEST, MOST = 1000, 600_000
"""Moving samples that a joint needs, and samples × joints that are kept: about 80 MB."""

RUN = 16
"""Steps that are kept or passed over together, so that the history's filters settle."""


@dataclass(frozen=True)
class Outcome:
    """One joint's RMS error on the held-out samples in Nm, or NaN if it had too few to train on."""

    joint: str
    before: float = math.nan
    after: float = math.nan

    @property
    def kept(self) -> bool:
        return self.after < (1 - LEAST_GAIN) * self.before


def adapt(
    config: Config,
    folder: Path,
    paths: Sequence[Path],
    on_progress: Callable[[Path, float], None] = lambda *_: None,
) -> list[Outcome]:
    """Store what was learned of each joint that it serves better. Raises `TwinError`."""
    if not find_spec("torch"):
        raise TwinError(needs_extra("training with PyTorch", "train"))
    # Training ages nothing, so any date will do for a recording that has none.
    opened = (open_recording(path, config, time.time()) for path in paths)
    recordings = sorted(opened, key=lambda r: r.start)
    with Session(config, folder) as session:
        twin = session.twin
        if not any(joint.model for joint in twin.condition().joints.values()):
            raise StateError(f"{folder}: no baseline yet; make one with `twin replay --baseline`")
        # A copy follows the recordings' own payload and friction, and is then thrown away.
        gatherer = _Gatherer(TwinCore(config, TwinState(**copy.deepcopy(twin.state())), live=True))
        for done, recording in enumerate(recordings):
            for batch in recording.batches():
                gatherer.twin.feed(batch)
                on_progress(recording.path, (done + recording.progress) / len(recordings))
            gatherer.twin.pause()
        if not (samples := gatherer.by_joint()):
            raise RecordingError(
                f"{', '.join(map(str, paths))}: too little to train on; a joint with a baseline "
                f"must move, with effort, for {FEWEST} samples and {FEWEST * SPACING:.0f} s"
            )
        outcomes = _train(twin, samples)
        session.save()
        return outcomes


@dataclass(frozen=True)
class _Samples(Rows):
    inputs: Array
    missed: Array  # What the model leaves; NaN where it is no lesson.


def _train(twin: TwinCore, samples: dict[int, _Samples]) -> list[Outcome]:
    """A joint on which training proves itself is then trained on its latest samples too."""
    early = [each[: round((1 - HELD_OUT) * len(each))] for each in samples.values()]
    outcomes = [Outcome(name) for name in twin.config.joints]
    models = [joint.model for joint in twin.condition().joints.values()]
    units = [model.friction if model else math.nan for model in models]
    for j, seen, network in zip(samples, early, _fit(early), strict=True):
        late = samples[j][len(seen) :]
        before, after = (units[j] * _error(each, late) for each in (twin.networks[j], network))
        outcomes[j] = Outcome(outcomes[j].joint, before, after)
    kept = [j for j in samples if outcomes[j].kept]
    for j, network in zip(kept, _fit([samples[j] for j in kept]), strict=True):
        twin.networks[j] = network
    return outcomes


def _fit(joints: list[_Samples]) -> list[Perceptron]:
    from twin_node.tools.training.adaptation import fit_own

    return fit_own([j.inputs for j in joints], [j.missed for j in joints]) if joints else []


def _error(network: Perceptron | None, samples: _Samples) -> float:
    learned = bounded(network(samples.inputs)[:, 0]) if network else 0.0
    return float(np.sqrt(np.mean((samples.missed - learned) ** 2)))


class _Gatherer:
    """Collects what a twin fails to expect, evenly over recordings of any length."""

    def __init__(self, twin: TwinCore) -> None:
        self.twin, twin.on_motion = twin, self._take
        self._rest_speed = np.array([joint.rest_speed for joint in twin.robot.joints])
        self._kept, self._steps = ThinningBuffer[_Samples](MOST), 0
        self._unjudged: _Samples | None = None

    def by_joint(self) -> dict[int, _Samples]:
        """The usable samples of each joint that has enough, in time order."""
        self._drop_disturbed()
        if not self._kept.items:
            return {}
        whole = _Samples.join(self._kept.items)
        usable = np.isfinite(whole.missed) & np.isfinite(whole.inputs).all(-1)
        return {
            j: _Samples(whole.t[rows], whole.inputs[rows, j], whole.missed[rows, j])
            for j, rows in enumerate(usable.T)
            if rows.sum() >= FEWEST
        }

    def _take(self, motion: Motion) -> None:
        self._drop_disturbed()
        twin, moving = self.twin, abs(motion.velocity) > self._rest_speed
        if not moving.any():
            return
        run, self._steps = self._steps // RUN, self._steps + 1
        if not self._kept.wants(run):
            return
        inputs, missed = twin.missed(motion)
        rows = np.diff(motion.t // SPACING, prepend=-1) != 0
        own = inputs.astype(np.float32), np.where(moving, missed, np.nan)
        self._unjudged = _Samples(motion.t, *own)[rows]
        self._kept.add(run, self._unjudged, self._unjudged.missed.size)

    def _drop_disturbed(self) -> None:
        """Whether a step had contact in it is known only once the twin has learned from it."""
        if self._unjudged is not None:
            self._unjudged.missed[:, ~self.twin.undisturbed] = np.nan
            self._unjudged = None
