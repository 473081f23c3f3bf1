"""Who may read the live page, and who may change the twin through it."""

import hmac
import os
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from flask import Request, abort

from twin_node.common.addresses import is_loopback
from twin_node.common.errors import TwinError

TOKEN = "TWIN_PAGE_TOKEN"

SHORTEST = 16
"""Characters of a token, so that it cannot be guessed over a network."""


@dataclass(frozen=True)
class Access:
    exposed: bool  # Served beyond loopback.
    token: str = field(default="", repr=False)

    @classmethod
    def at(cls, host: str) -> "Access":
        """Raises `TwinError`, which never quotes the token."""
        token = os.environ.get(TOKEN, "").strip()
        if token and not (len(token) >= SHORTEST and token.isascii() and token.isprintable()):
            raise TwinError(f"{TOKEN} must be at least {SHORTEST} characters of ASCII")
        return cls(not is_loopback(host), token)

    @property
    def writable(self) -> bool:
        return bool(self.token) or not self.exposed

    def check(self, request: Request) -> None:
        """Ends a request that is not allowed."""
        # A page on loopback must not be readable by a site that points its own name at it.
        if not self.exposed and not is_loopback(_asked_host(request)):
            abort(403, "Ask for this page as localhost.")
        if request.method != "POST":
            return
        if self.token:
            given = request.headers.get("Authorization", "").encode(errors="replace")
            if not hmac.compare_digest(given, f"Bearer {self.token}".encode()):
                abort(401, "This needs the page's token.")
        elif self.exposed or "Forwarded" in request.headers or "X-Forwarded-For" in request.headers:
            abort(403, f"Beyond loopback this needs a token: start the twin with {TOKEN} set.")
        elif request.origin not in (None, f"http://{request.host}"):
            abort(403, "Another site may not change the twin.")
        # No site can send this type elsewhere without a preflight, which is never granted.
        if request.mimetype != "application/json":
            abort(415, "Send application/json.")


def _asked_host(request: Request) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{request.headers.get('Host', 'localhost')}").hostname or ""
    return ""
