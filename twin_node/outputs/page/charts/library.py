"""Plotly.js, as the installed `plotly` package ships it."""

from functools import cache
from importlib.resources import files


@cache
def library() -> str:
    """The script's text."""
    return (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
