"""The demo from beginning to end."""

import importlib.util
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import yaml

from twin_node.common.errors import TwinError
from twin_node.common.files import written
from twin_node.common.signals import Array
from twin_node.core.compensation.corrector import Corrector
from twin_node.model.config import Config, load_config
from twin_node.outputs.page import write_report
from twin_node.sim import CYCLE, JOINTS, URDF, Life, robot_document
from twin_node.state.reader import Reader
from twin_node.state.session import Session
from twin_node.state.status import Document
from twin_node.tools.demo.live import run_live

HEADER = "# A simulated arm, written by `twin demo`.\n"

FADE_IN = 2.0
"""Seconds at the start that the comparison leaves out, while the correction comes in."""


def tell(folder: Path, seconds: float | None, show: Callable[[Document], None]) -> None:
    """Leaves `robot.yaml`, `state/` and `report.html` in `folder`. Raises `TwinError`."""
    config = _set_up(folder)
    life = Life(end=time.time() - 60, days=60, seconds=8.0, vibration_seconds=2.5)
    days = len(life.truth.t)
    print("This robot is simulated. The twin that watches it is the real one.\n")
    print(f"1. {days} days of work, through cold mornings, payloads and new programs:", flush=True)
    with Session(config, folder / "state", simulated=True) as session:
        _age(session, life)
        corrector = Corrector(len(JOINTS))
        model = session.twin.correction()

    if importlib.util.find_spec("rclpy"):
        until = "until Ctrl-C" if seconds is None else f"for {seconds:g} s"
        print(
            f"\n2. The worn arm runs over ROS 2 {until}, with the twin's corrections.", flush=True
        )
        errors = run_live(life, config, folder, seconds)
    else:
        print("\n2. There is no ROS 2 here, so today's arm is corrected within this process.")
        torque: Array = np.zeros(len(JOINTS))
        arm, rows = life.live(0.0), []
        for cycle in range(round(min(seconds or 20, 60) / CYCLE)):
            row, t = (tick := arm.step(torque)).joints, cycle * CYCLE
            if cycle % 250 == 0:
                corrector.load(model, t)
            state = row.position, row.velocity, row.reference_position, row.reference_velocity
            torque = corrector.step(t, t, *(part[0] for part in state))
            rows.append(tick.tracking_error)
        errors = np.array(rows)
    _compare(life, errors)

    print("\n3. What the twin knows:\n")
    with Reader(folder / "state", config.robot) as reader:
        show(reader.status())
    write_report(config, folder / "state", folder / "report.html")
    truth = life.truth.friction_shift[-1, JOINTS.index(life.worn)]
    print(f"\nIn truth, the {life.worn}'s friction is up {truth:.0%} and its outer race is pitted.")
    print(f"Report: {folder / 'report.html'}")


def _set_up(folder: Path) -> Config:
    """An earlier demo's files are replaced, and nobody else's."""
    settings, state, urdf = folder / "robot.yaml", folder / "state", folder / URDF.name
    try:
        if settings.is_file() and settings.read_bytes().startswith(HEADER.encode()):
            with Session(load_config(settings), state, simulated=True):  # Not real, nor in use.
                shutil.rmtree(state)
        elif taken := [p for p in (settings, state, urdf, folder / "report.html") if p.exists()]:
            raise TwinError(f"{taken[0]} is not the demo's; give --out a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(URDF, urdf)
    except OSError as error:
        raise TwinError(f"{folder}: cannot write there: {error.strerror}") from None
    with written(settings) as out:
        out.write(HEADER + yaml.safe_dump(robot_document() | {"urdf": urdf.name}, sort_keys=False))
    return load_config(settings)


def _age(session: Session, life: Life) -> None:
    twin, printed = session.twin, set()
    twin.begin_baseline()
    for day, batch in enumerate(life.recordings(), 1):
        twin.feed(batch)
        twin.flush()
        if day == life.baseline_days:
            twin.close_baseline()
            print(f"   Day {day}: the healthy baseline is made.", flush=True)
        for alert in twin.condition().alerts:
            if alert.category == "wear" and alert.level != "info" and alert.id not in printed:
                printed.add(alert.id)
                print(f"   Day {day}: {alert.joint}: {alert.message}", flush=True)
    session.save()


def _compare(life: Life, corrected: Array) -> None:
    """Against the same arm on the same program: worn and uncorrected, and new."""
    skipped, joint = round(FADE_IN / CYCLE), JOINTS.index(life.worn)
    if len(corrected) <= skipped:
        return
    new, worn = (
        np.array([arm.step().tracking_error for _ in corrected])
        for arm in (life.live(0.0, day=life.baseline_days), life.live(0.0))
    )
    print(f"\n   The {life.worn}'s tracking error, RMS:")
    for label, errors in (("when new", new), ("worn", worn), ("worn, corrected", corrected)):
        print(f"   {label:>17}  {1e3 * np.sqrt(np.mean(errors[skipped:, joint] ** 2)):.2f} mrad")
