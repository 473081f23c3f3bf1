"""Serves the page and the status document, read-only."""

import ipaddress
import json
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from twin_node.common.errors import TwinError
from twin_node.model.config import Config
from twin_node.outputs.page.page import render
from twin_node.state.reader import Reader

USUAL_PORT = 8642

REFRESH = 10
"""Seconds between a browser's reloads: every other save."""


class _Server(ThreadingHTTPServer):
    def __init__(self, config: Config, folder: Path, host: str, port: int) -> None:
        self.config, self.folder = config, folder
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.one_at_a_time = threading.Lock()  # However many watch, they cost one core at most.
        super().__init__((host, port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        server, path = self.server, self.path.partition("?")[0]
        # A page on loopback must not be readable by a site that points its own name at it.
        if _local(str(server.server_address[0])) and not _local(self._asked_host()):
            return self._send(HTTPStatus.FORBIDDEN, "text/plain", "Ask for this page as localhost.")
        try:
            if path == "/":
                with server.one_at_a_time:
                    page = render(server.config, server.folder, REFRESH)
                return self._send(HTTPStatus.OK, "text/html", page)
            if path == "/status.json":
                with Reader(server.folder, server.config.robot) as reader:
                    text = json.dumps(reader.status())
                return self._send(HTTPStatus.OK, "application/json", text)
        except TwinError as error:
            return self._send(HTTPStatus.SERVICE_UNAVAILABLE, "text/plain", str(error))
        return self._send(HTTPStatus.NOT_FOUND, "text/plain", "There are / and /status.json.")

    def log_message(self, format: str, *args: object) -> None:
        """Visits are not worth a line in the daemon's output."""

    def _asked_host(self) -> str:
        with suppress(ValueError):
            return urlsplit(f"//{self.headers.get('Host', 'localhost')}").hostname or ""
        return ""

    def _send(self, status: HTTPStatus, kind: str, text: str) -> None:
        body = text.encode(errors="replace")
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.end_headers()
            self.wfile.write(body)


@contextmanager
def serving(
    config: Config, folder: Path, host: str = "127.0.0.1", port: int | None = None
) -> Iterator[str]:
    """Yields the address. Without a `port`, the usual or else a free one. Raises `TwinError`."""
    for each in (USUAL_PORT, 0) if port is None else (port,):
        try:
            server = _Server(config, folder, host, each)
            break
        except OSError as error:
            problem = f"cannot serve the page at {host}, port {each}: {error.strerror}"
    else:
        raise TwinError(f"{problem}; choose another --host or --port, or give --no-page")
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}/"
        finally:
            server.shutdown()


def _local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
