"""The demo's folder: `robot.yaml`, the URDF, `state/` and `report.html`."""

import shutil
from pathlib import Path

import yaml

from twin_node.common.errors import TwinError
from twin_node.common.files import written
from twin_node.model.config import Config, load_config
from twin_node.state.session import Session
from twin_node.tools.demo.robots import ROBOTS, DemoRobot

HEADER = "# A simulated {}, written by `twin demo`.\n"


def set_up(robot: DemoRobot, folder: Path) -> Config:
    """An earlier demo's files are replaced, and nobody else's. Raises `TwinError`."""
    document = robot.document()
    source = Path(document["urdf"])
    settings, state, urdf = folder / "robot.yaml", folder / "state", folder / source.name
    try:
        replaced = _left_by_a_demo(folder)
        for path in (settings, state, urdf, folder / "report.html"):
            if path.exists() and path not in replaced:
                raise TwinError(f"{path} is not the demo's; give --out a new folder")
        if replaced:
            with Session(load_config(settings), state, simulated=True):  # Not real, nor in use.
                shutil.rmtree(state)
            for path in replaced - {state}:
                path.unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, urdf)
    except OSError as error:
        raise TwinError(f"{folder}: cannot write there: {error.strerror}") from None
    with written(settings) as out:
        out.write(HEADER.format(robot.name))
        out.write(yaml.safe_dump(document | {"urdf": urdf.name}, sort_keys=False))
    return load_config(settings)


def _left_by_a_demo(folder: Path) -> set[Path]:
    """Of whichever robot it showed."""
    settings = folder / "robot.yaml"
    text = settings.read_bytes() if settings.is_file() else b""
    for robot in ROBOTS.values():
        if text.startswith(HEADER.format(robot.name).encode()):
            urdf = Path(robot.document()["urdf"]).name
            return {folder / name for name in (settings.name, "state", urdf, "report.html")}
    return set()
