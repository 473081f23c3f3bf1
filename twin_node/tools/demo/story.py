"""The demo from beginning to end."""

import importlib.util
import textwrap
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from twin_node.common.signals import JointBlock
from twin_node.common.words import listed
from twin_node.outputs.page.page import write_report
from twin_node.outputs.verdict import Verdict, judge
from twin_node.state.reader import Reader
from twin_node.state.session import Session
from twin_node.tools.demo.folder import set_up
from twin_node.tools.demo.live import in_process, over_ros
from twin_node.tools.demo.robots import DemoRobot, SimulatedLife

FADE_IN = 2.0
"""Seconds at the start that the comparison leaves out, while the correction comes in."""

COMPARED = 60.0
"""Seconds at the start of a run that are compared, at the most."""

WIDTH = 100


def tell(robot: DemoRobot, folder: Path, seconds: float, stay: bool = False) -> None:
    """Age `robot`, run it corrected for `seconds`, and if it is to `stay`, on until Ctrl-C.

    Leaves `robot.yaml`, `state/` and `report.html` in `folder`. Raises `TwinError`.
    """
    life = robot.life(time.time() - 60)
    config, state, report = set_up(robot, folder), folder / "state", folder / "report.html"
    print("This robot is simulated. The twin that watches it is the real one.\n")
    print(f"1. {len(life.truth.t)} days of {robot.work}:", flush=True)
    with Session(config, state, simulated=True) as session:
        _age(session, life)
        model = session.twin.correction()
    write_report(config, state, report)  # So that there is one, however the run ends.

    cycles = compared = round(min(seconds, COMPARED) / robot.cycle)
    if importlib.util.find_spec("rclpy"):
        how = f"The worn {robot.name} runs over ROS 2 for {seconds:g} s, corrected by the twin"
        running, cycles = over_ros(life, robot.cycle, config, folder), round(seconds / robot.cycle)
    else:
        how = f"There is no ROS 2 here, so today's {robot.name} is corrected within this process"
        running = in_process(life, robot.cycle, config, folder, model)
    print(f"\n2. {how}.", flush=True)
    runs = _uncorrected(life, compared)  # Beforehand: a live robot cannot pause for this.
    corrected = runs["worn, corrected"] = []
    with running as run:
        try:
            for row in islice(run.samples, cycles):
                if len(corrected) < compared:
                    corrected.append(row)
        except KeyboardInterrupt:
            stay = False
        joint = config.joint_names.index(life.worn)
        _compare(robot, life, joint, runs)

        print("\n3. What the twin found:")
        with Reader(state, config.robot) as reader:
            for finding in findings(judge(reader.status(), time.time())):
                _say(finding)
        truth = life.truth.friction_shift[-1, joint]
        print(f"\nIn truth, the {life.worn}'s friction is up {truth:.0%} and {robot.damage}.\n")
        print(f"Report: {report}", flush=True)
        if stay:
            with suppress(KeyboardInterrupt):
                run.keep_page_open()
    write_report(config, state, report)


def findings(verdict: Verdict) -> Iterator[str]:
    """Every open alert, and the other joints in brief. The page has the reasons."""
    if not verdict.freshness.current:
        yield f"{verdict.freshness.text}."
    for alert in verdict.alerts:
        where = alert["joint"] and alert["joint"] not in alert["message"]
        yield f"{alert['joint']}: {alert['message']}" if where else alert["message"]
    alike: dict[str, list[str]] = {}
    for joint in verdict.joints:
        if joint.state in ("learning", "partial", "blind"):
            alike.setdefault("Not yet vouched for, as the page explains", []).append(joint.name)
        elif joint.state not in ("worn", "strained"):
            alike.setdefault(joint.summary, []).append(joint.name)
    for summary, names in alike.items():
        yield f"{summary}: {listed(names, len(names))}."


def _age(session: Session, life: SimulatedLife) -> None:
    twin = session.twin
    printed: set[tuple[int, str]] = set()
    twin.begin_baseline()
    for day, batch in enumerate(life.recordings(), 1):
        twin.feed(batch)
        twin.flush()
        if day == life.baseline_days:
            twin.close_baseline()
            _say(f"Day {day}: the healthy baseline is made.")
        for alert in session.status(twin.condition())["alerts"]:
            sources = {(alert["id"], each["sensor"] or each["kind"]) for each in alert["sources"]}
            if alert["action"] and sources - printed:
                again = " more evidence, in the same alert:" * bool(sources & printed)
                _say(f"Day {day}:{again} {alert['message']}")
                printed |= sources
    session.save()


def _uncorrected(life: SimulatedLife, cycles: int) -> dict[str, list[JointBlock]]:
    """The same robot at the same work, new and worn."""
    robots = {"when new": life.live(0.0, day=life.baseline_days), "worn": life.live(0.0)}
    return {label: [each.step().joints for _ in range(cycles)] for label, each in robots.items()}


def _compare(
    robot: DemoRobot, life: SimulatedLife, joint: int, runs: dict[str, list[JointBlock]]
) -> None:
    """Over as much as all the runs have."""
    first, last = round(FADE_IN / robot.cycle), min(map(len, runs.values()))
    if first < last:
        print(f"\n   The {life.worn}'s {robot.measure}:")
        for label, rows in runs.items():
            error = robot.error(JointBlock.join(rows[first:last]))[joint]
            print(f"   {label:>17}  {1e3 * error:.2f} mrad")


def _say(text: str) -> None:
    print(textwrap.fill(text, WIDTH, initial_indent=" " * 3, subsequent_indent=" " * 5), flush=True)
