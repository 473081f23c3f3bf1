"""Sends a notification through Apprise: by e-mail, to Teams or Slack, over MQTT, and so on."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType

from twin_node.common.errors import ConfigError
from twin_node.model.config.notify import ReceiverConfig
from twin_node.outputs.notify.ledger import Document
from twin_node.outputs.notify.transport import TIMEOUT, DeliveryError, http_error
from twin_node.outputs.notify.wording import paragraphs, title

_TALKATIVE = "apprise", "urllib3", "requests", "requests_oauthlib", "oauthlib"
"""Libraries whose logs quote URLs, headers and servers' answers."""

_TYPES = {"warning": NotifyType.WARNING, "critical": NotifyType.FAILURE}
_MENTION = re.compile(r"@(?=everyone|here|channel|all|room|[&!]?\d)")

_heard: ContextVar[list[str] | None] = ContextVar("heard", default=None)


class Service:
    def __init__(self, config: ReceiverConfig) -> None:
        url = config.url.read(config.folder)
        if re.match("mqtts?://", url) and not re.search("[?&]qos=", url):
            url += "&qos=1" if "?" in url else "?qos=1"  # At 0, a broker acknowledges nothing.
        # With `async_mode` or a `service_timeout`, Apprise uses threads that an exit waits for.
        asset = AppriseAsset(
            app_id="twin_node",
            app_desc="twin_node",
            async_mode=False,
            service_timeout=0,
            http_redirects=False,
            image_url_mask="",
            image_url_logo="",
        )
        with _overheard():
            if (service := Apprise.instantiate(url, asset)) is None:
                raise ConfigError("Apprise does not take its URL, or lacks a package for it")
            self._apprise = Apprise(service, asset)
        if not re.search("[?&]rto=", url):  # A service slower than its 4 s would get copies.
            service.socket_read_timeout = TIMEOUT
        self._timeout = service.socket_read_timeout
        # Apprise escapes a body for the service's markup, but not a title.
        self._titled = service.resolve_format(NotifyFormat.TEXT) != NotifyFormat.MARKDOWN

    def send(self, payload: Document) -> None:
        texts = [_MENTION.sub("@\u200b", each) for each in (title(payload), *paragraphs(payload))]
        head = texts.pop(0) if self._titled else ""
        kind = _TYPES.get(payload["level"], NotifyType.INFO)
        kind = NotifyType.SUCCESS if payload["event"] == "cleared" else kind
        began = time.monotonic()
        with _overheard() as said:
            if self._apprise.notify("\n\n".join(texts), head, kind, NotifyFormat.TEXT):
                return
        if status := re.search(r"error=([345]\d\d)\b", " ".join(said)):
            raise http_error(int(status[1]))
        if time.monotonic() - began >= self._timeout:
            raise DeliveryError(f"it did not answer in {self._timeout:g} s", unanswered=True)
        if re.search("connection|socket", " ".join(said), re.IGNORECASE):
            raise DeliveryError("Apprise could not connect to it, or could not log in")
        raise DeliveryError("Apprise could not deliver to it")


@contextmanager
def _overheard() -> Iterator[list[str]]:
    """Keeps what the libraries log on our behalf from every handler. Other threads' logs pass."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in _TALKATIVE:
            logging.getLogger(name).addFilter(_divert)
    said: list[str] = []
    token = _heard.set(said)
    try:
        yield said
    finally:
        _heard.reset(token)


def _divert(record: logging.LogRecord) -> bool:
    if (said := _heard.get()) is not None and record.levelno >= logging.WARNING:
        said.append(record.getMessage())
    return said is None
