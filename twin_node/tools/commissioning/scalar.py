"""A name, as it is written in YAML."""

import json
import re

import yaml


def scalar(text: str) -> str:
    """Quoted, unless YAML would read it back as the same text."""
    bare = re.fullmatch(r"[\w/.][\w/.-]*", text) and yaml.safe_load(text) == text
    return text if bare else json.dumps(text, ensure_ascii=not text.isprintable())
