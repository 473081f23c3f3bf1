"""Reads a secret from a file or the environment. No error quotes it."""

import os
from pathlib import Path

from twin_node.common.errors import TwinError


def read_token(file: Path | None, variable: str) -> str:
    """Empty if there is no file and the variable is not set. Raises `TwinError`."""
    try:
        token = file.read_text("utf-8-sig", "replace") if file else os.environ.get(variable, "")
    except OSError as error:
        raise TwinError(f"{file}: cannot read the token: {error.strerror}") from None
    token = token.strip()
    if (file and not token) or not (token.isascii() and token.isprintable()):
        raise TwinError(f"{file or variable}: should hold the token alone, as one line of ASCII")
    return token
