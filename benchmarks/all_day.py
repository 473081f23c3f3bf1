"""False alerts and detection in continuous running, beside a control chart. On factory.py's arm.

    python benchmarks/all_day.py [--part healthy] [--joint-hours 1000] [--trace] [--help]

The twin takes its baseline by itself, and has no joint temperatures. Both methods are scored alike:

- Hours count while the robot works, and are watched while the joint has an estimate or limits.
- Any warning or worse is false, unless it is on a joint that has begun to wear. It counts again
  if it returns after an hour of work without it.
- Wear is found by the first wear alert on its joint that begins after the wear does. It is
  "masked" if there was only a false one that ran on into the wear.

The links' masses are 5-15% off the URDF's, friction scatters by 2% from day to day, the hall is at
8-30 °C, and two programs take turns. The chart alarms when eight cycles in a row have an RMS torque
over the mean plus three standard deviations of that program's first 200.
"""

import argparse
import json
import math
import tempfile
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from alert_score import Alert, Result, Score, table
from control_chart import ControlChart
from factory import GEAR_RATIO, Minute, Robot, Shift, healthy_roster, wearing_roster, working_hours
from mujoco_arm import JOINTS, URDF

from twin_node import Twin

DESCRIPTIONS, PARTS = ("urdf", "massless", "none"), ("healthy", "wearing")

BLOCK = 10
"""Minutes fed between looks at the status, each of which costs a save."""


def configure(folder: Path, description: str, warning: float) -> Path:
    document = {
        "robot": "factory_arm",
        "joints": {joint: {"gear_ratio": GEAR_RATIO} for joint in JOINTS},
        "limits": {"friction_warning": warning},
    }
    if description != "none":
        urdf = ElementTree.parse(URDF)
        if description == "massless":
            for link in urdf.iterfind("link[inertial]"):
                link.remove(link.find("inertial"))
        urdf.write(folder / "arm.urdf")
        document["urdf"] = str(folder / "arm.urdf")
    (folder / "robot.yaml").write_text(json.dumps(document))
    return folder / "robot.yaml"


def joined(block: Sequence[Minute], signal: str) -> np.ndarray:
    return np.concatenate([getattr(minute, signal) for minute in block])


def warnings(status: dict[str, Any], since: float = math.inf) -> set[Alert]:
    """Those that are open, or have cleared since then."""
    return {
        (f"{alert['category']}/{alert['kind']}", alert["joint"])
        for alert in status["alerts"]
        if alert["level"] != "info" and (alert["cleared"] is None or alert["cleared"] >= since)
    }


def run_twin(twin: Twin, block: list[Minute], score: Score, thermometer: bool) -> dict[str, Any]:
    signals = {name: joined(block, name) for name in ("position", "velocity", "effort")}
    if thermometer:
        air = [np.full(len(minute.t), round(minute.air, 1)) for minute in block]
        signals["ambient_temperature"] = np.concatenate(air)
    twin.feed(joined(block, "t"), **signals)
    status = twin.save()
    known = [status["joints"][joint]["friction_shift"]["value"] is not None for joint in JOINTS]
    score.add(block, np.array(known), warnings(status, block[0].t[0]))
    return status


def run_chart(chart: ControlChart, block: list[Minute], score: Score) -> None:
    alarmed = chart.feed(joined(block, "in_cycle"), joined(block, "effort"))
    alerts = {("wear/rms_torque", JOINTS[j]) for j in np.flatnonzero(alarmed)}
    score.add(block, np.full(len(JOINTS), chart.watching), alerts)


def trace(shift: Shift, minute: Minute, status: dict[str, Any]) -> str:
    """The truth and the twin's view of it, at the end of this minute."""
    when = time.strftime("%a %d %b %H:%M", time.gmtime(minute.t[0] + 60))
    alerts = sorted(f"{kind} on {joint or 'the robot'}" for kind, joint in warnings(status))
    lines = [
        f"  {when}, program {shift.program}, hall {minute.air:.0f} °C, "
        f"open alerts: {', '.join(alerts) or 'none'}"
    ]
    for j, joint in enumerate(JOINTS):
        own = status["joints"][joint]
        read = own["friction_shift"]
        seen = read["reason"] if read["value"] is None else "{value:+.3f} ± {sd:.3f}".format(**read)
        sensitivity = own.get("sensitivity", read.get("sensitivity"))
        lines.append(
            f"    {joint:8} {minute.temperature[j]:2.0f} °C, true {minute.wear[j]:.3f} "
            f"(the day's scatter {minute.scatter[j]:+.3f}), twin {seen}"
            + ("" if sensitivity is None else f", sensitivity {sensitivity}")
        )
    return "\n".join(lines)


def one_robot(options: argparse.Namespace, part: str, number: int) -> Result:
    seed = options.seed + number
    description = options.descriptions[number % len(options.descriptions)]
    rng = np.random.default_rng([seed, PARTS.index(part)])
    robot, scores = Robot(rng), {"twin": Score(), "chart": Score()}
    if part == "healthy":
        shifts = healthy_roster(options.hours, options.shifts, rng)
    else:
        shifts = wearing_roster(options.hours, options.wear_shifts, options.wear, rng)
    charts = {shift.program: ControlChart(len(JOINTS)) for shift in shifts}
    with (
        tempfile.TemporaryDirectory() as folder,
        Twin(configure(Path(folder), description, options.warning), Path(folder, "state")) as twin,
    ):
        for shift in shifts:
            minutes = robot.work(shift)
            while block := list(islice(minutes, BLOCK)):
                run_chart(charts[shift.program], block, scores["chart"])
                if scores["twin"].found is not None and not options.trace:
                    continue  # The twin has answered, and is nearly all of the cost.
                status = run_twin(twin, block, scores["twin"], options.thermometer)
                done = round((block[-1].t[-1] - shift.start) / 60)
                if options.trace and (done % options.trace < BLOCK or done == shift.minutes):
                    print(trace(shift, block[-1], status), flush=True)
    return Result(seed, description, JOINTS[robot.worn] if part == "wearing" else None, scores)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def option(name: str, default: float, meaning: str) -> None:
        kind = type(default)
        parser.add_argument(name, type=kind, default=default, help=f"{meaning} ({default})")

    parser.add_argument("--part", choices=PARTS, help="only this one")
    parser.add_argument(
        "--descriptions", nargs="+", choices=DESCRIPTIONS, default=DESCRIPTIONS, help="in turn"
    )
    option("--seed", 0, "of the first robot; the others count up")
    option("--joint-hours", 1000.0, "of healthy work, rounded up to whole robots")
    option("--shifts", 4, "of each healthy robot")
    option("--hours", 8.0, "of a shift")
    option("--wearing-robots", 3, "how many")
    option("--wear-shifts", 3, "in which one joint wears, after two healthy ones")
    option("--wear", 0.3, "its true friction shift at the end")
    option("--warning", 0.1, "limits.friction_warning, in both parts")
    parser.add_argument("--thermometer", action="store_true", help="give the twin the hall's °C")
    parser.add_argument(
        "--trace",
        nargs="?",
        type=int,
        const=24 * 60,
        metavar="MINUTES",
        help="print the truth and the twin's view after each shift, and this often within it",
    )
    options = parser.parse_args()
    for name in ("joint_hours", "shifts", "wearing_robots", "wear_shifts", "wear", "warning"):
        if not 0 < getattr(options, name) < math.inf:
            parser.error(f"--{name.replace('_', '-')} must be positive")
    if not BLOCK / 60 <= options.hours <= 24:
        parser.error(f"a shift lasts between {BLOCK} minutes and 24 hours")
    return options


def main() -> None:
    options = parse()
    each = len(JOINTS) * options.shifts * working_hours(options.hours)
    robots = {"healthy": math.ceil(options.joint_hours / each), "wearing": options.wearing_robots}
    for part in [options.part] if options.part else PARTS:
        results, began = [], time.process_time()
        for number in range(robots[part]):
            results.append(one_robot(options, part, number))
            print(results[-1], flush=True)
        hours = sum(result.scores["twin"].worked for result in results) / 60
        cost = (time.process_time() - began) / hours
        print(f"\n{table(results)}\n\n{cost:.1f} s of processor time a joint-hour\n", flush=True)


if __name__ == "__main__":
    main()
