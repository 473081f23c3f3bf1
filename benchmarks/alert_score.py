"""Scores a method's alerts against the factory's truth, and puts the scores in words and tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from factory import Minute
from mujoco_arm import JOINTS

QUIET = 60
"""Minutes of work without an alert after which its return counts as a new one."""

Alert = tuple[str, str | None]
"""Its kind, as "category/kind", and its joint, if it has one."""

HEALTHY = ("Joint-hours watched", "Not watched", "False alerts", "Per 1,000", "Time in alert")
WEARING = ("True shift at first alert", "False alerts")


@dataclass
class Score:
    """One method on one robot. Time is in joint-minutes of work."""

    worked: int = 0
    watched: int = 0
    alerted: int = 0  # A false alert that never clears counts once, so its length matters too.
    false: Counter[str] = field(default_factory=Counter)
    found: float | None = None  # The true shift at the first wear alert on the joint that wears.
    masked: bool = False  # A false wear alert on that joint ran on into the wear.
    _last: dict[Alert, int] = field(default_factory=dict)  # The value of `worked` when last seen.

    def add(self, block: Sequence[Minute], watching: np.ndarray, alerts: set[Alert]) -> None:
        """Take the alerts that were open at any time in these minutes."""
        wear, false = dict(zip(JOINTS, block[-1].wear, strict=True)), np.zeros(len(JOINTS), bool)
        for kind, joint in alerts:
            new = self.worked - self._last.get((kind, joint), -np.inf) > QUIET * len(JOINTS)
            if not wear.get(joint):
                self.false.update([kind] * new)
                false |= [joint in (name, None) for name in JOINTS]
            elif kind.startswith("wear/") and self.found is None:
                self.found, self.masked = (wear[joint], False) if new else (None, True)
        minutes = sum(bool(minute.in_cycle.any()) for minute in block)
        self.worked += minutes * len(JOINTS)
        self.watched += minutes * int(watching.sum())
        self.alerted += minutes * int(false.sum())
        self._last |= dict.fromkeys(alerts, self.worked)

    @property
    def detection(self) -> str:
        if self.found is None:
            return "masked" if self.masked else "never"
        return f"{self.found:.3f}"


@dataclass(frozen=True)
class Result:
    """One robot."""

    seed: int
    description: str
    worn: str | None
    scores: dict[str, Score]  # By method.

    def __str__(self) -> str:
        health = f"{self.worn} wears" if self.worn else "healthy"
        parts = [f"seed {self.seed}, {self.description}, {health}"]
        for method, score in self.scores.items():
            parts.append(
                f"{method}: watched {score.watched / 60:.1f} of {score.worked / 60:.1f} joint-hours"
                f", {score.alerted / 60:.1f} in false alert, false alerts: {_kinds([score])}"
                + (f", found at: {score.detection}" if self.worn else "")
            )
        return " | ".join(parts)


def table(results: Sequence[Result]) -> str:
    """In Markdown, of robots that are all healthy or all wearing."""
    columns, cells = (WEARING, _wearing) if results[0].worn else (HEALTHY, _healthy)
    groups = {
        r.description: [o for o in results if o.description == r.description] for r in results
    }
    rows = [["Description", "Method", *columns, "Their kinds"], ["---"] * (len(columns) + 3)]
    for name, group in (groups | {"all": results} if len(groups) > 1 else groups).items():
        for method in group[0].scores:
            scores = [result.scores[method] for result in group]
            rows.append([name, method, *cells(scores), _kinds(scores)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _healthy(scores: list[Score]) -> list[str]:
    worked, watched = sum(s.worked for s in scores), sum(s.watched for s in scores)
    false = sum(score.false.total() for score in scores)
    return [
        f"{watched / 60:.0f}",
        f"{1 - watched / worked:.1%}",
        str(false),
        f"{false / watched * 60_000:.1f}" if watched else "-",
        f"{sum(score.alerted for score in scores) / worked:.1%}",
    ]


def _wearing(scores: list[Score]) -> list[str]:
    return [", ".join(s.detection for s in scores), str(sum(s.false.total() for s in scores))]


def _kinds(scores: list[Score]) -> str:
    counts = sum((score.false for score in scores), Counter())
    return ", ".join(f"{kind} {count}" for kind, count in sorted(counts.items())) or "none"
