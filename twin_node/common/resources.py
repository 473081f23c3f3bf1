"""Finds the files that ship beside the code: `models/`, `launch/`, `config/`, `dashboards/`."""

from pathlib import Path

from twin_node.common.errors import TwinError


def shipped(relative: str) -> Path:
    """The path of a shipped file, in a checkout or under the install prefix's `share/`."""
    package = Path(__file__).resolve().parents[1]
    roots = [package.parent, *(prefix / "share" / "twin_node" for prefix in package.parents)]
    for root in roots:
        if (root / "package.xml").is_file() and (root / relative).exists():
            return root / relative
    raise TwinError(f"{relative} is missing from this installation; reinstall twin_node")
