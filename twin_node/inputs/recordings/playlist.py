"""All that one replay reads: joint logs in time order, and the vibration files beside them."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from twin_node.common.errors import RecordingError
from twin_node.common.signals import Batch
from twin_node.inputs.recordings import open_recording
from twin_node.inputs.recordings.beside import Beside
from twin_node.inputs.recordings.waveforms import is_waveform
from twin_node.inputs.recordings.waveforms.source import Given, source_of
from twin_node.inputs.recordings.waveforms.track import Track
from twin_node.model.config import Config

_log = logging.getLogger(__name__)


class Playlist:
    """Opens and checks every file, and holds some until `held` closes. Raises `RecordingError`."""

    def __init__(
        self,
        config: Config,
        paths: Sequence[Path],
        vibration: Sequence[Given],
        start: float | None,
        held: ExitStack,
    ) -> None:
        """Any of `paths` that can only be vibration is taken as if it were in `vibration`."""
        waveforms = [path for path in paths if is_waveform(path)]
        if not (logs := [path for path in paths if path not in waveforms]):
            raise RecordingError(
                "vibration is replayed beside a joint log, so name that too. For a motor at one "
                "known speed, `twin diagnose` needs none"
            )
        if start is not None and len(logs) > 1:
            raise RecordingError("--start is the time of one recording; replay them one at a time")
        self.start = start
        sources = [source_of(each, config) for each in (*waveforms, *vibration)]
        self.files = [*logs, *(source.file for source in sources)]
        opened = (open_recording(path, config, start) for path in logs)
        self.recordings = sorted(opened, key=lambda recording: recording.start)
        self._beside = Beside([Track(each, config, self.recordings, held) for each in sources])

    def with_vibration(self, batch: Batch, seen: float) -> Iterable[Batch]:
        """Give it each batch of `recordings` in turn. It adds only what is later than `seen`."""
        return self._beside.add_to(batch, seen)

    def finish(self) -> None:
        """After the last batch. Raises `RecordingError` for a file that was of no use."""
        for remark in self._beside.finish():
            _log.warning("%s", remark)
