"""Fills in the pages' templates."""

import secrets
from functools import cache
from pathlib import Path

import jinja2

from twin_node.common import sag_words
from twin_node.common.words import date, duration, when
from twin_node.outputs.page.charts import PHASES, library


def rendered(name: str, **values: object) -> str:
    """A page on frame.html.j2, with a `nonce` of its own, without which no script of it runs."""
    usual = {"live": False, "charted": True, "nonce": secrets.token_urlsafe(16)}
    return templates().get_template(name).render(usual | values)


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"date": date, "duration": duration, "when": when}
    environment.globals |= {"phases": PHASES, "sag_sentence": sag_words.sentence}
    environment.globals["library"] = library
    return environment
