"""Simulated lives on several seeds and knees: when does the twin alert, and on which joints?

python benchmarks/quadruped.py [LIVES]
"""

import sys
import time

import numpy as np

from twin_node.common.signals import Estimate
from twin_node.core.twin import TwinCore
from twin_node.model.config import parse_config
from twin_node.sim.quadruped import JOINTS, Outing, QuadrupedLife, record, robot_document

END = 1.8e9
KNEES = JOINTS[2::3]


def speed() -> None:
    for robots in (1, 50):
        start = time.process_time()
        record(*[Outing()] * robots, seconds=5)
        print(f"{robots} side by side: {5 * robots / (time.process_time() - start):.0f}× real time")


def story(seed: int) -> None:
    life = QuadrupedLife(END, worn=KNEES[seed % len(KNEES)], seed=seed)
    twin, worn = TwinCore(parse_config(robot_document())), JOINTS.index(life.worn)
    first: dict[str | None, int] = {}
    twin.begin_baseline()
    for day, batch in enumerate(life.recordings(), 1):
        twin.feed(batch)
        twin.flush()
        if day == life.baseline_days:
            twin.close_baseline()
        for alert in twin.condition().alerts:
            if alert.level != "info":
                first.setdefault(alert.joint, day)

    truth, day = life.truth.friction_shift, first.pop(life.worn, 0)
    found = [joint.estimates.friction for joint in twin.condition().joints.values()]
    shifts = np.array([each.value if isinstance(each, Estimate) else np.nan for each in found])
    errors = np.delete(shifts - truth[-1], worn)
    alert = f"on day {day}, at {truth[day - 1, worn]:+.2f}" if day else "never"
    print(
        f"seed {seed}, {life.worn}: alert {alert}; {truth[-1, worn]:+.2f} reads "
        f"{shifts[worn]:+.2f}; the others within {np.nanmax(abs(errors), initial=0):.2f}, "
        f"{np.isnan(errors).sum()} unknown, alerts on {list(first)}",
        flush=True,
    )


if __name__ == "__main__":
    speed()
    lives = int(sys.argv[1]) if sys.argv[1:] else 4
    for seed in range(5, 5 + lives):  # The life was laid out on seeds 0 to 4.
        story(seed)
