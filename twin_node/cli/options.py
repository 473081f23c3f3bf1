"""The options that every command about one robot takes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from twin_node.common.errors import TwinError

if TYPE_CHECKING:
    from twin_node.core.twin import TwinCore
    from twin_node.model.config import Config

DEFAULT_CONFIG = Path("robot.yaml")

ConfigFile = Annotated[Path, typer.Option("--config", metavar="FILE", help="The robot's settings.")]
StateFolder = Annotated[
    Path | None,
    typer.Option(
        "--state",
        metavar="DIR",
        help="Where its state is kept; by default, under ~/.local/state/twin_node.",
    ),
]
ListenSeconds = Annotated[
    float, typer.Option(metavar="N", min=1, max=120, help="How long to listen to a live robot.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the status document.")]


@contextmanager
def loading() -> Iterator[None]:
    """For large imports. What they make lasts, so the garbage collector need not search it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # All is now in the oldest generation, which is seldom collected.
        gc.enable()


def robot(config: Path, state: Path | None) -> tuple["Config", Path]:
    """The configuration, and the state folder that goes with it."""
    with loading():
        from twin_node.model.config import load_config

        loaded = load_config(config)
    return loaded, state or default_state(loaded.robot)


def stored_twin(config: Path, state: Path | None) -> "TwinCore":
    """A twin that continues from the state, if there is one, and stores nothing."""
    from twin_node.core.twin import TwinCore
    from twin_node.state.database import FILE
    from twin_node.state.reader import Reader

    (settings, folder), saved = robot(config, state), None
    if (folder / FILE).exists():
        with Reader(folder, settings.robot) as reader:
            saved = reader.state(settings)
    return TwinCore(settings, saved)


def default_state(robot: str, simulated: bool = False) -> Path:
    from platformdirs import user_state_path

    name = quote(robot, safe="").replace(".", "%2E")
    return user_state_path("twin_node") / (f"{name}.simulated" if simulated else name)


def known_joints(config: "Config", names: list[str]) -> None:
    """Raises `TwinError` for a name that is not configured."""
    for name in names:
        if name not in config.joints:
            known = ", ".join(config.joints)
            raise TwinError(f"`{name}` is not a joint of {config.robot}; its joints are {known}")
