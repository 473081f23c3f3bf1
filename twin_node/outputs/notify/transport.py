"""What every way of reaching a receiver has in common.

No error repeats a library's or a server's words, since those may quote a URL or a header.
"""

from http import HTTPStatus
from typing import Protocol

from twin_node.common.errors import TwinError
from twin_node.outputs.notify.ledger import Document

TIMEOUT = 15.0
"""Seconds to wait for an answer."""

_PASSING = HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class DeliveryError(TwinError):
    """The receiver takes nothing for now. If it left this `unanswered`, it may yet have it."""

    def __init__(self, message: str, retry_after: float = 0.0, unanswered: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.unanswered = retry_after, unanswered


class RefusedError(DeliveryError):
    """It will not take this, and would say the same again."""


class Transport(Protocol):
    """Making one reads its secrets, and raises `TwinError` if they will not do."""

    def send(self, payload: Document) -> None:
        """Raises `DeliveryError`."""


def http_error(status: int, retry_after: float = 0.0) -> DeliveryError:
    answer = f"it answers HTTP {status} {_PHRASES.get(status, '')}".rstrip()
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _PASSING:
        return DeliveryError(answer, retry_after)
    if status < HTTPStatus.BAD_REQUEST:
        return RefusedError(f"{answer}; a redirect is not followed, so give the final address")
    return RefusedError(f"{answer}; check its address and credentials")
