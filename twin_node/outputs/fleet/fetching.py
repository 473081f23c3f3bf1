"""Asks a running twin's page for its status."""

import base64
import json
import ssl
import time
import urllib.error
import urllib.request
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from http.client import HTTPException
from typing import Any
from urllib.parse import unquote, urlsplit, urlunsplit

from twin_node.common.errors import TwinError
from twin_node.outputs.fleet.sources import ROUTE

LARGEST = 16_000_000
"""Bytes. The status of 256 joints, which is the most, is about a megabyte."""

SAME_CLOCK = 2.0
"""Seconds within which a `Date` header, which has whole ones, agrees with our clock."""


def fetch(url: str, timeout: float) -> tuple[Any, float]:
    """The status, and the seconds by which that twin's clock is ahead. Raises `TwinError`."""
    try:
        asked = time.time()
        with _opener(url[:6].lower() == "https:").open(_request(url), timeout=timeout) as answer:
            answered, dated = time.time(), answer.headers.get("Date", "")
            body = answer.read(LARGEST + 1)
    except urllib.error.HTTPError as error:
        raise TwinError(f"it answers {error.code}{_explanation(error)}") from None
    except OSError as error:
        cause = getattr(error, "reason", error) if type(error) is urllib.error.URLError else error
        raise TwinError(f"unreachable: {getattr(cause, 'strerror', None) or cause}") from None
    except (ValueError, HTTPException):  # Their messages may quote a secret.
        raise TwinError("this is no valid URL, or what answers there is no web server") from None
    try:
        status = json.loads(body[:LARGEST], parse_constant=lambda _: None)  # NaN is unknown.
    except (ValueError, RecursionError):
        raise TwinError(f"its /{ROUTE} is not JSON, or is cut short; is it a twin's?") from None
    return status, _ahead(dated, asked, answered)


def _request(url: str) -> urllib.request.Request:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise TwinError("a page's URL begins with http:// or https://")
    path = f"{parts.path.removesuffix('/' + ROUTE).rstrip('/')}/{ROUTE}"
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(urlunsplit((parts.scheme, host, path, parts.query, "")))
    if login:  # For a reverse proxy. A redirect does not take it elsewhere.
        secret = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {secret}")
    return request


@cache
def _opener(secure: bool) -> urllib.request.OpenerDirector:
    """Robots are on the plant's own network, so the proxy for the internet is not asked."""
    shared = [urllib.request.HTTPSHandler(context=ssl.create_default_context())] if secure else []
    return urllib.request.build_opener(urllib.request.ProxyHandler({}), *shared)


def _explanation(error: urllib.error.HTTPError) -> str:
    """A twin says in plain text why it has no status."""
    with error, suppress(OSError, HTTPException):
        if error.headers.get_content_type() == "text/plain":
            return f": {' '.join(error.read(400).decode(errors='replace').split()) or error.reason}"
    return f" {error.reason}"


def _ahead(dated: str, asked: float, answered: float) -> float:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(dated):
            theirs = mktime_tz(parts) + 0.5
            if not asked - SAME_CLOCK <= theirs <= answered + SAME_CLOCK:
                return theirs - answered
    return 0.0
