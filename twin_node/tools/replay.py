"""Feeds recordings through the twin, as one transaction: all of them are stored, or none."""

import csv
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

import numpy as np

from twin_node.common.errors import RecordingError, StateError
from twin_node.common.files import written
from twin_node.common.signals import Motion
from twin_node.common.terms import AHEAD
from twin_node.common.words import as_text, printable, when
from twin_node.core.compensation.corrector import Corrector
from twin_node.core.encoder import summaries
from twin_node.core.twin import TwinCore
from twin_node.inputs.recordings.playlist import Playlist
from twin_node.inputs.recordings.waveforms.source import Given
from twin_node.inputs.stream import UnseenPastError
from twin_node.model.config import Config
from twin_node.state.session import Session
from twin_node.state.status import Document
from twin_node.tools.read_ahead import read_ahead
from twin_node.tools.second_core import SecondCore

_FUTURE = (
    "%s: its data ends in the future, on %s, and no earlier recording can follow it. If its clock "
    "was wrong, take it back with `twin undo`"
)

_OUT_OF_ORDER = (
    "%s: it begins before the %s of %s on %s, but counts as coming after. Unless its clock is "
    "wrong, take both back with `twin undo`, replay it, and then enter the work again"
)

_log = logging.getLogger(__name__)


def replay(
    config: Config,
    folder: Path,
    paths: Sequence[Path],
    *,
    vibration: Sequence[Given] = (),
    baseline: bool = False,
    trace: Path | None = None,
    start: float | None = None,
    on_progress: Callable[[Path, float], None] = lambda *_: None,
) -> Document:
    """Returns the status. Raises `TwinError`, leaving the state as it was."""
    with ExitStack() as held:
        playlist = Playlist(config, paths, vibration, start, held)
        recordings, paths = playlist.recordings, playlist.files
        if trace and any(trace.resolve() == path.resolve() for path in paths):
            raise RecordingError(f"{trace}: --trace would overwrite this recording")
        session = held.enter_context(Session(config, folder, baseline=baseline))
        twin, before = session.twin, session.twin.now
        start = next((each.start for each in recordings if each.start > before), math.inf)
        later_work = [] if baseline else session.work_after(start)
        with _tracing(twin, trace) if trace else nullcontext():
            play(playlist, session, baseline, on_progress)
            if not baseline:
                twin.flush()
            elif lost := _close_baseline(twin, paths[0]):
                _log.warning("too little of %s for a baseline; its next motion makes one", lost)
        if twin.skipped:
            _log.warning("skipped %d samples that this state has seen before", twin.skipped)
        if twin.now > max(time.time() + AHEAD, before):
            _log.warning(_FUTURE, recordings[-1].path, when(twin.now))
        for work in later_work[:1]:
            _log.warning(
                _OUT_OF_ORDER, recordings[0].path, work.action, work.joint, when(work.time)
            )
        if twin.now == before and twin.skipped and not baseline:  # Nothing to take back.
            return session.save()
        more = f" and {len(paths) - 1} more" * (len(paths) > 1)
        return session.save_undoably(f"replay of {printable(paths[0].name)}{more}")


def play(
    playlist: Playlist,
    session: Session,
    baseline: bool,
    on_progress: Callable[[Path, float], None] = lambda *_: None,
) -> None:
    """Feed it all to the session's twin. After a `TwinError`, that must be dropped unsaved."""
    twin, recordings = session.twin, playlist.recordings
    seen = -math.inf if baseline else twin.now
    with (
        closing(SecondCore(summaries.__name__)) as encoding,
        closing(SecondCore(read_ahead.__module__)) as reading,
    ):
        for done, recording in enumerate(recordings):
            try:
                twin.hurry(encoding)
                for read, progress in read_ahead(recording, twin.config, playlist.start, reading):
                    for batch in playlist.with_vibration(read, seen):
                        twin.feed(batch)
                        session.stage()
                    on_progress(recording.path, (done + progress) / len(recordings))
                twin.pause()
            except UnseenPastError as error:
                raise StateError(f"{recording.path}: {error}") from None
    playlist.finish()


def _close_baseline(twin: TwinCore, path: Path) -> str:
    try:
        return ", ".join(twin.close_baseline())
    except RecordingError as error:
        raise RecordingError(f"{path}: {error}") from None


@contextmanager
def _tracing(twin: TwinCore, path: Path) -> Iterator[None]:
    """Write what the twin expects of each sample, and its correction, before it learns from it."""
    names, corrector = twin.config.joint_names, Corrector(len(twin.config.joints))
    limited = [j for j, own in enumerate(twin.config.joints.values()) if own.max_offset]
    with written(path) as out:
        columns = [as_text(f"{name}.{part}") for name in names for part in ("expected", "residual")]
        columns += [as_text(f"{names[j]}.offset") for j in limited]
        csv.writer(out, lineterminator="\n").writerow(["time", *columns])
        row = ",".join(["%.6f"] + ["%.6g"] * len(columns)) + "\n"

        def write(motion: Motion) -> None:
            corrector.load(twin.correction(), float(motion.t[0]))
            torque, offset = corrector.run(motion)
            pairs = np.stack([twin.expected(motion), torque], axis=-1).reshape(len(motion), -1)
            table = np.column_stack([motion.t, pairs, offset[:, limited]])
            out.write("".join(row % tuple(each) for each in table.tolist()).replace("nan", ""))

        twin.on_motion = write
        yield
