"""Real servers on loopback, and a scripted stand-in for answers that they do not give on demand."""

import base64
import json
import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode
from urllib.request import Request, urlopen


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class _Process:
    """Keeps its port and its data over a stop and a start."""

    def __init__(self, folder):
        self.folder, self.address, self.login = folder, f"127.0.0.1:{free_port()}", None
        self.url = f"http://{self.address}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command, settings = self._command()
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                command, env=os.environ | settings, stdout=log, stderr=log
            )
        until(self._answers)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def cpu_seconds(self):
        ticks = Path(f"/proc/{self._process.pid}/stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def ask(self, path, data=None, **query):
        login = (
            {"Authorization": f"Basic {base64.b64encode(self.login).decode()}"}
            if self.login
            else {}
        )
        with urlopen(Request(f"{self.url}/{path}?{urlencode(query)}", data, login)) as answer:
            return answer.read().decode()

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError):
            self.ask("ping")
            return True
        return False


class Influx(_Process):
    def __init__(self, folder, **settings):
        super().__init__(folder)
        self._settings = settings

    def rows(self, database, query):
        """Every row as a dictionary, with its series' tags, and its time in ms."""
        answer = self.ask("query", b"", db=database, q=query, epoch="ms")
        (result,) = json.loads(answer)["results"]
        assert "error" not in result, (result, query)
        return [
            series.get("tags", {}) | dict(zip(series["columns"], row, strict=True))
            for series in result.get("series", ())
            for row in series.get("values", ())
        ]

    def _command(self):
        settings = {
            "REPORTING_DISABLED": "true",  # The key of the makers' builds.
            "REPORTING_ENABLED": "false",  # Debian's.
            "BIND_ADDRESS": f"127.0.0.1:{free_port()}",
            "HTTP_BIND_ADDRESS": self.address,
            "HTTP_LOG_ENABLED": "false",
            "MONITOR_STORE_ENABLED": "false",
            **{f"{part}_DIR": str(self.folder / part) for part in ("META", "DATA", "DATA_WAL")},
            **self._settings,
        }
        command = ["influxd", "run", "-config", os.devnull]
        return command, {f"INFLUXDB_{key}": value for key, value in settings.items()}


class Victoria(_Process):
    def samples(self, metric):
        """(joint, time in ms, value) of everything stored under a name."""
        self.ask("internal/force_flush")
        found = map(json.loads, self.ask("api/v1/export", **{"match[]": metric}).splitlines())
        return sorted(
            (series["metric"]["joint"], *sample)
            for series in found
            for sample in zip(series["timestamps"], series["values"], strict=True)
        )

    def _command(self):
        flags = [f"-httpListenAddr={self.address}", f"-storageDataPath={self.folder / 'data'}"]
        return [
            "victoria-metrics",
            *flags,
            "-retentionPeriod=100y",
            "-memory.allowedBytes=64MB",
        ], {}


@contextmanager
def stand_in(answer, tls=None):
    """`answer(request)` gives a status, a body and maybe headers; None cuts the connection."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(
                method=self.command, path=self.path, headers=self.headers, body=body
            )
            request.at = time.monotonic()
            requests.append(request)
            if (given := answer(request)) is None:
                return
            status, content, headers = (*given, {})[:3]
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            kind = "text/html" if isinstance(content, bytes) else "application/json"
            self.send_response(status)
            for header in {"Content-Length": len(data), "Content-Type": kind, **headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield SimpleNamespace(url=url, requests=requests)
        finally:
            server.shutdown()
