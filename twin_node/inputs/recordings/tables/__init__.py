"""Tables of joint samples: delimited text, echoed topics, MAT files and Parquet."""

from contextlib import suppress
from pathlib import Path

from twin_node.inputs.recordings.recording import Recording
from twin_node.inputs.recordings.tables import lerobot
from twin_node.inputs.recordings.tables.echoed import EchoedTopic
from twin_node.inputs.recordings.tables.lines import HEAD_LINES, blocks, is_text
from twin_node.inputs.recordings.tables.mapping import maps_by_name
from twin_node.inputs.recordings.tables.matlab import MatTable
from twin_node.inputs.recordings.tables.printed import Printout
from twin_node.inputs.recordings.tables.problems import NoJointsError, TableError, listed, naming
from twin_node.inputs.recordings.tables.variables import is_mat
from twin_node.model.config import Config

__all__ = ["is_table", "named_joints", "open_table"]


def is_table(path: Path) -> bool:
    """Whether this is text, a MAT file, Parquet or a LeRobot dataset.

    Raises `RecordingError` if it is missing or empty.
    """
    with naming(path):
        if path.is_dir():
            return lerobot.is_dataset(path)
        return is_text(path) or is_mat(path) or _is_parquet(path)


def open_table(path: Path, config: Config, start: float | None) -> Recording:
    """Open what `is_table` accepts. Raises `RecordingError`."""
    with naming(path):
        if _is_parquet(path):
            from twin_node.inputs.recordings.tables.parquet import ParquetTable  # Loads Polars.

            return ParquetTable(path, config, start)
        try:
            return (MatTable if is_mat(path) else _open_text)(path, config, start)
        except NoJointsError as error:
            if not (config.vibration or is_mat(path)):
                raise
            option = f"--vibration {next(iter(config.vibration), 'SENSOR')}=FILE"
            raise TableError(
                f"{error}. If it is vibration, replay it beside a joint log with `{option}`"
            ) from None


def named_joints(path: Path) -> list[str]:
    """The joints that an echoed topic or a LeRobot dataset names. Raises `RecordingError`."""
    with naming(path):
        if _is_parquet(path):
            return lerobot.joints_of(lerobot.feature_names(path))
        return [] if is_mat(path) else _echoed_joints(path, None)


def _open_text(path: Path, config: Config, start: float | None) -> Recording:
    """An echoed topic yields only to a mapping by names that fits it, as the other forms do."""
    from twin_node.inputs.recordings.tables.delimited import DelimitedTable  # Loads Polars.

    echoed = _echoed_joints(path, config.table.encoding if config.table else None)
    if not config.joints.keys().isdisjoint(echoed):
        with suppress(TableError):
            if maps_by_name(config):
                return DelimitedTable(path, config, start)
        return EchoedTopic(path, config, start)
    try:
        return DelimitedTable(path, config, start)
    except TableError:
        if not echoed or (config.table and config.table.joint_signals):
            raise
    raise TableError(
        f"it has none of the configured joints ({listed(config.joint_names)}). Its joints are "
        f"{listed(echoed)}; name those under `joints` in robot.yaml"
    )


def _echoed_joints(path: Path, encoding: str | None) -> list[str]:
    head, _ = next(blocks(path, encoding, HEAD_LINES))
    return Printout(head).joints(head)


def _is_parquet(path: Path) -> bool:
    if path.is_dir() or path.suffix.casefold() == ".parquet":
        return True
    with path.open("rb") as file:
        return file.read(4) == b"PAR1" and not is_text(path)
