"""Posts a notification as JSON. The standard library does it, since urllib3 logs URLs."""

import base64
import json
import os
import ssl
from http.client import HTTPException
from urllib import request
from urllib.error import URLError
from urllib.parse import quote, unquote, urlsplit

from twin_node.common.addresses import is_loopback
from twin_node.common.errors import ConfigError
from twin_node.model.config.notify import ReceiverConfig, webhook_address
from twin_node.outputs.notify.ledger import Document
from twin_node.outputs.notify.transport import TIMEOUT, DeliveryError, http_error
from twin_node.outputs.retry_after import seconds_to_wait

_AS_WRITTEN = "%/:?@!$&'()*+,;=[]"


class Webhook:
    def __init__(self, config: ReceiverConfig) -> None:
        try:
            parts = urlsplit(webhook_address(config.url.read(config.folder)))
        except ValueError as error:
            raise ConfigError(f"its URL {error}") from None
        login, _, host = parts.netloc.rpartition("@")
        path, query = quote(parts.path, _AS_WRITTEN), quote(parts.query, _AS_WRITTEN)
        self._url = parts._replace(netloc=host, path=path, query=query).geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "twin_node"}
        if login:
            pair = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        for name, secret in config.headers.items():
            self._headers[name] = value = secret.read(config.folder)
            if not (value.isascii() and value.isprintable()):
                raise ConfigError(f"its header {name} should be one line of ASCII")
        # With these handlers alone, every status is returned, and no redirect is followed.
        self._opener = request.OpenerDirector()
        self._opener.add_handler(request.HTTPHandler())
        if parts.scheme == "https":
            self._opener.add_handler(request.HTTPSHandler(context=_trusting(config)))
        if not is_loopback(parts.hostname or ""):
            self._opener.add_handler(request.ProxyHandler())

    def send(self, payload: Document) -> None:
        headers = {"Idempotency-Key": payload["event_id"], **self._headers}
        post = request.Request(self._url, json.dumps(payload).encode(), headers)
        try:
            with self._opener.open(post, timeout=TIMEOUT) as answer:
                status, retry_after = answer.status, answer.headers.get("Retry-After", "")
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise DeliveryError(_why(cause), unanswered=isinstance(cause, TimeoutError)) from None
        if status // 100 != 2:
            raise http_error(status, seconds_to_wait(retry_after))


def _trusting(config: ReceiverConfig) -> ssl.SSLContext:
    path = config.ca_file and config.folder / os.path.expanduser(config.ca_file)  # noqa: PTH111
    try:
        return ssl.create_default_context(cafile=path)
    except OSError as error:
        why = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise ConfigError(f"cannot use {path}: {why}") from None


def _why(cause: object) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "its certificate is not trusted, has expired or is another host's; see `ca_file`"
    if isinstance(cause, ssl.SSLError):
        return f"TLS failed ({cause.reason})"
    if isinstance(cause, TimeoutError):
        return f"it did not answer in {TIMEOUT:g} s"
    return getattr(cause, "strerror", None) or "it gave no proper answer"
