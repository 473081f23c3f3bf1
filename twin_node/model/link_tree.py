"""Checks that a URDF's links form a tree. Pinocchio walks them by recursion, without looking."""

from graphlib import CycleError, TopologicalSorter
from textwrap import shorten
from xml.etree.ElementTree import Element

MOST_LINKS = 10_000
"""Pinocchio's time grows with the square of this: it is some seconds here."""

LONGEST_CHAIN = 1_000
"""Links from the base to a tip; far more would overflow the stack."""


def tree_fault(robot: Element) -> str | None:
    """Why the links cannot be walked, if so."""
    parents: dict[str, list[tuple[str, Element]]] = {
        link.get("name", ""): [] for link in robot.findall("link")
    }
    for joint in robot.findall("joint"):
        parent, child = linked(joint, "parent"), linked(joint, "child")
        for end, link in (("parent", parent), ("child", child)):
            if link not in parents:
                return f"the {end} of the joint `{joint.get('name')}` is not a link: `{link}`"
        parents[child].append((parent, joint))
    graph = {link: [parent for parent, _ in above] for link, above in parents.items()}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as cycle:
        return f"its links form a cycle, not a tree: {shorten(' → '.join(cycle.args[1]), 300)}"

    depth, visits, total = dict[str, int](), dict[str, int](), 0
    mover: dict[str, Element | None] = {}  # The nearest joint above each link that is not fixed.
    for link in order:
        # A link that is bolted twice to one rigid body does no harm, though it is walked twice.
        movers = {mover[up] if j.get("type") == "fixed" else j for up, j in parents[link]}
        if len(movers) > 1:
            first, second = (joint.get("name") for _, joint in parents[link][:2])
            return (
                f"the link `{link}` is the child of both `{first}` and `{second}`: a closed loop, "
                "not a tree. Leave one joint out, and mark those of the loop as `coupled`"
            )
        mover[link] = next(iter(movers), None)
        depth[link] = 1 + max((depth[up] for up in graph[link]), default=-1)
        visits[link] = sum(visits[up] for up in graph[link]) or 1
        if depth[link] > LONGEST_CHAIN:
            return f"it has a chain of over {LONGEST_CHAIN:,} links"
        if (total := total + visits[link]) > MOST_LINKS:
            return f"it has over {MOST_LINKS:,} links"
    return None


def linked(joint: Element, end: str) -> str:
    """The name of a joint's `parent` or `child` link; empty if it has none."""
    found = joint.find(end)
    return "" if found is None else found.get("link", "")
