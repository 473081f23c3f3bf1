"""The fleet as a person reads it in a terminal: what to do, what cannot be told, and the rest."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from twin_node.common.words import ago, listed, when
from twin_node.outputs.fleet.peers import QUANTITIES
from twin_node.outputs.fleet.ranking import Entry, Fleet

WIDTH = 100

WORK, REASONS, NAMES, REMARKS = 10, 4, 8, 4
"""How many of each are shown without --all, so that the fleet fits about a screen.
No critical row, silent robot or unreadable source is ever left out."""

_SHIFT = QUANTITIES[0]


def lines(fleet: Fleet, everything: bool = False) -> Iterator[str]:
    yield f"{fleet.size()}, at {when(fleet.time)}"
    yield from _wrapped(", ".join(text for _, text in fleet.counts()), indent="")
    work, unknown, sound = fleet.section("work"), fleet.section("unknown"), fleet.section("sound")
    joints = [entry for entry in unknown if entry.row.joint is not None]
    if work:
        critical = sum(entry.row.level == "critical" for entry in work)
        shown = len(work) if everything else max(WORK, critical)
        yield from ("", "To do", *_table(fleet, work[:shown], "what to do"))
        if rest := work[shown:]:
            names = [f"{entry.robot.label} {entry.row.where}".strip() for entry in rest]
            warnings = sum(entry.row.level == "warning" for entry in rest)
            more = f"and {len(rest)} more{f', {warnings} of them warnings' * bool(warnings)}"
            yield from _wrapped(f"{more}: {listed(names, NAMES)}")
    if unknown:
        whole = [entry for entry in unknown if entry.row.joint is None]
        yield from ("", "Cannot tell", *_robots(whole, everything))
        yield from _table(fleet, joints, "why") if everything else _reasons(joints)
    outliers = [
        f"{entry.robot.label} {entry.row.where}: {'. '.join(text for text, _ in said)}"
        for entry in (*sound, *unknown, *work)  # Those that have no work yet are the news.
        if (said := entry.beside_peers(only_outlying=True))
    ]
    yield from _remarks("Worse than their peers", outliers, everything)
    if everything and sound:
        yield from ("", "Sound", *_table(fleet, sound, "finding"))
    yield from _remarks("Notes", fleet.notes(), everything)
    if not everything:
        count = f"{len(sound) or 'No'} joint{'s are' if len(sound) > 1 else ' is'} sound."
        yield from ("", f"{count} --all lists every joint.")


def _table(fleet: Fleet, entries: Sequence[Entry], title: str) -> Iterator[str]:
    cells = [("level", "robot", "joint", "friction", "peers (n)", title)]
    for entry in entries:
        row, shift = entry.row, entry.peers.get(_SHIFT.name)
        own = theirs = ""
        if shift:
            own = "?" if shift.value is None else _SHIFT.words(shift.value, True)
        if shift and shift.median is not None:
            theirs = f"{_SHIFT.words(shift.median, True)} ({shift.peers})"
        marks = ", overdue" * fleet.overdue(row) + ", acknowledged" * row.acknowledged
        cells.append((row.level, entry.robot.label, row.where, own, theirs, row.summary + marks))
        cells += [("", "", "", "", "", action) for action in row.also]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for each in cells if entries else ():
        yield "  " + "  ".join(map(str.ljust, each, widths)).rstrip()


def _robots(entries: Sequence[Entry], everything: bool) -> Iterator[str]:
    """The silent and the unreadable. Many of a kind share a paragraph, as on a night off."""
    kinds = Counter(entry.row.state for entry in entries)
    alike: dict[str, list[str]] = {}
    for entry in entries:
        row, name, verdict = entry.row, entry.robot.label, entry.robot.verdict
        said = row.summary
        if verdict and verdict.freshness.age and kinds[row.state] > REASONS and not everything:
            said, name = said.partition(": ")[0], f"{name} ({ago(verdict.freshness.age)})"
        alike.setdefault(said, []).append(name)
    for said, names in alike.items():
        yield from _wrapped(f"{', '.join(names)}: {said}")


def _reasons(entries: Sequence[Entry]) -> Iterator[str]:
    alike: dict[str, dict[str, list[Entry]]] = {}
    for entry in entries:
        if not entry.row.implied:
            alike.setdefault(entry.row.summary, {}).setdefault(entry.robot.label, []).append(entry)
    for reason, robots in list(alike.items())[:REASONS]:
        names = [f"{name} {_which(own)}" for name, own in robots.items()]
        yield from _wrapped(f"{listed(names, NAMES)}: {reason}")
    rest = [e for robots in list(alike.values())[REASONS:] for own in robots.values() for e in own]
    if states := Counter(entry.row.state for entry in rest):
        yield from _wrapped(f"and more: {', '.join(f'{n} {state}' for state, n in states.items())}")


def _which(entries: Sequence[Entry]) -> str:
    if len(entries) == len(entries[0].robot.status["joints"]) > 1:
        return "(all joints)"
    return f"({', '.join(entry.row.where for entry in entries)})"


def _remarks(title: str, remarks: Sequence[str], everything: bool) -> Iterator[str]:
    shown = remarks if everything else remarks[:REMARKS]
    yield from ("", title) * bool(remarks)
    for remark in shown:
        yield from _wrapped(remark)
    if len(shown) < len(remarks):
        yield f"  and {len(remarks) - len(shown)} more"


def _wrapped(text: str, indent: str = "  ") -> list[str]:
    """A path or a name stays in one piece."""
    return textwrap.wrap(
        text,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=2 * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
