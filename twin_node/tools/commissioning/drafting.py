"""The files that `twin init` writes: all of them once they are known to work, or none."""

import os
import tempfile
from pathlib import Path

import yaml

from twin_node.common.errors import TwinError
from twin_node.common.files import written
from twin_node.model.config import Config, parse_config
from twin_node.model.robot import describe_robot
from twin_node.model.urdf import Urdf
from twin_node.tools.commissioning.draft import Draft
from twin_node.tools.commissioning.drivers import DRIVERS
from twin_node.tools.commissioning.inventory import Inventory
from twin_node.tools.commissioning.trial import Trial


class Drafting:
    """For a `with` block. Every method raises `TwinError`."""

    def __init__(
        self, out: Path, urdf: Path | None, force: bool, xacro_args: dict[str, str]
    ) -> None:
        self._out, self._given, self._force, self._xacro_args = out, urdf, force, xacro_args
        self._refuse(out)
        read = Urdf.read(urdf) if urdf else None
        self._urdf = read.expanded(xacro_args) if read else None
        # With arguments the draft names the xacro file itself, so that they can be edited there.
        in_place = read and (xacro_args or read is self._urdf)
        self._new_urdf = None if in_place else out.with_suffix(".urdf")
        self._scratch = tempfile.TemporaryDirectory()
        self._draft: Draft | None = None

    def __enter__(self) -> "Drafting":
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def draft(
        self, found: Inventory, driver: str, name: str | None, floating: bool | None
    ) -> Config:
        """The configuration so far."""
        if found.urdf and not self._urdf:
            self._urdf = Urdf(found.urdf, "the robot's description")
        urdf, path, usable = self._urdf, None, self._given
        if urdf and self._new_urdf:
            self._refuse(self._new_urdf)
            usable = Path(self._scratch.name, self._new_urdf.name)
            usable.write_text(urdf.text, encoding="utf-8")
            path = self._new_urdf.name
        elif usable:
            path = os.path.relpath(usable.resolve(), self._out.resolve().parent)
        name = name or (urdf.name if urdf else None) or self._out.resolve().parent.name or "robot"
        self._draft = Draft.of(name, DRIVERS[driver], path, urdf, found, floating)
        self._draft.xacro_args = self._xacro_args
        document = yaml.safe_load(self._draft.text()) | {"urdf": usable and usable.absolute()}
        config = parse_config(document, self._out)
        describe_robot(config)
        return config

    def check(self, trial: Trial) -> None:
        assert self._draft
        base = self._draft.base
        base.walking, base.tried = base.walking.tried(self._urdf, trial), True
        self._draft.servos = trial.sent.servos
        misread = base.walking.on_ground and not trial.condition.config.floating_base
        self._draft.scale({} if misread else trial.effort_scales())

    def write(self) -> list[str]:
        """What to tell the user."""
        assert self._draft
        if self._urdf and self._new_urdf:
            with written(self._new_urdf) as file:
                file.write(self._urdf.text)
        with written(self._out) as file:
            file.write(self._draft.text())
        count = len(self._draft.joints)
        done = f"Wrote {self._out}, with {count} joint{'s' * (count != 1)}. Next: `twin doctor`."
        named = f"It is called {self._draft.robot}. Each robot needs a name of its own (--name)."
        remarks = *self._draft.remarks, *self._draft.base.remarks()
        return [*remarks, self._draft.driver.gets, named, done]

    def _refuse(self, path: Path) -> None:
        if path.exists() and (not self._force or path == self._given):
            raise TwinError(f"{path} exists; give --force to replace it, or another --config")
