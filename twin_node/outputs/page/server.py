"""Serves the live page from a thread."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from twin_node.common.errors import TwinError
from twin_node.model.config import Config
from twin_node.outputs.page.access import Access
from twin_node.outputs.page.routes import LiveStatus, application

USUAL_PORT = 8642


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)

    def handle_error(self, request: object, client_address: object) -> None:
        """Only a connection that broke or idled gets here; Flask logs the application's errors."""


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: object) -> None:
        """Visits are not worth a line in the daemon's output."""


@contextmanager
def serving(
    config: Config,
    folder: Path,
    host: str = "127.0.0.1",
    port: int | None = None,
    live: LiveStatus = lambda: None,
) -> Iterator[str]:
    """Yields the address. Without a `port`, the usual or else a free one. Raises `TwinError`."""
    for each in (USUAL_PORT, 0) if port is None else (port,):
        try:
            server = _Server(host, each)
            break
        except OSError as error:
            problem = f"cannot serve the page at {host}, port {each}: {error.strerror}"
    else:
        raise TwinError(f"{problem}; choose another --host or --port, or give --no-page")
    with server:
        server.set_app(application(config, folder, Access.at(str(server.server_address[0])), live))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}/"
        finally:
            server.shutdown()
