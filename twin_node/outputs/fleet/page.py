"""The fleet as one page that fetches nothing."""

from twin_node.outputs.fleet.ranking import Fleet

OLD = 900
"""Seconds after which a page that does not reload says that it is old."""


def render(fleet: Fleet, refresh: int | None = None) -> str:
    """With `refresh`, it reloads that often, and is old once it has missed two renewals."""
    from twin_node.outputs.page.templates import rendered  # Most runs make no page.

    old = 3 * refresh if refresh else OLD
    return rendered("fleet.html.j2", charted=False, fleet=fleet, refresh=refresh or 0, old=old)
