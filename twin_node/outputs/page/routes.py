"""What the page's server answers. It never owns the state: a change is left as a request."""

import json
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from twin_node.common.errors import StateError, TwinError
from twin_node.common.records import Action
from twin_node.model.config import Config
from twin_node.outputs.page.access import Access
from twin_node.outputs.page.page import render
from twin_node.outputs.page.templates import library
from twin_node.state import checkpoints, requests
from twin_node.state.reader import Reader

LiveStatus = Callable[[], dict[str, Any] | None]
"""The running twin's own, which knows more than the stored one when storing fails."""

_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # Nor can a site borrow a click.
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Acknowledgement(msgspec.Struct, forbid_unknown_fields=True):
    alerts: Annotated[list[int], msgspec.Meta(min_length=1)]


class _Work(msgspec.Struct, forbid_unknown_fields=True):
    action: Action
    joints: Annotated[list[str], msgspec.Meta(min_length=1)]
    note: str = ""
    time: Annotated[float, msgspec.Meta(ge=0)] | None = None


def application(config: Config, folder: Path, access: Access, live: LiveStatus) -> Flask:
    app, one_at_a_time = Flask(__name__, static_folder=None), threading.Lock()
    app.config["MAX_CONTENT_LENGTH"] = 2**16
    app.before_request(lambda: access.check(request))

    def status() -> dict[str, Any]:
        if found := live():
            return found
        with Reader(folder, config.robot) as reader:
            return reader.status()

    @app.get("/")
    def page() -> Response:
        how: dict[str, Any] = {"live": True, "writable": access.writable}
        how["charts"] = request.args.get("charts") != "0"
        with one_at_a_time:  # However many watch, they cost one core at most.
            now = status()
            try:
                with Reader(folder, config.robot) as reader:
                    return _text(render(now, reader, **how), kind="text/html")
            except StateError as error:
                return _text(render(now, None, unreadable=str(error), **how), kind="text/html")

    @app.get("/status.json")
    def status_json() -> Response:
        return _text(json.dumps(status()), kind="application/json")

    @app.get("/metrics")
    def metrics() -> Response:
        from twin_node.outputs.metrics import exposition  # Most twins are never scraped.

        body, kind = exposition(status(), time.time())
        return Response(body, content_type=kind)

    @app.get("/plotly.js")
    def plotly() -> Response:
        response = _text(library(), kind="text/javascript")
        response.cache_control.max_age = 86_400
        return response

    @app.post("/acknowledge")
    def acknowledge() -> Response:
        numbers = msgspec.json.decode(request.get_data(), type=_Acknowledgement).alerts
        return _answer(requests.leave(folder, requests.acknowledgement(status(), numbers)))

    @app.post("/maintenance")
    def maintenance() -> Response:
        work = msgspec.json.decode(request.get_data(), type=_Work)
        with one_at_a_time:
            before = checkpoints.take(folder, config.robot)
        asked = requests.work(work.action, work.joints, work.note, work.time, before)
        return _answer(requests.leave(folder, asked))

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        known = "There are /, /status.json and /metrics."
        return _text(known if error.code == 404 else str(error.description), error.code or 500)

    app.register_error_handler(StateError, lambda error: _text(str(error), 503))
    for bad_input in (TwinError, msgspec.DecodeError, UnicodeDecodeError):
        app.register_error_handler(bad_input, lambda error: _text(str(error), 400))

    @app.after_request
    def guarded(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.update(_HEADERS)
        return response

    return app


def _answer(path: Path) -> Response:
    if requests.applied(path):
        return _text("Recorded.")
    return _text("The twin has not stored this yet. It waits, and need not be sent again.", 202)


def _text(text: str, code: int = 200, kind: str = "text/plain") -> Response:
    return Response(text.encode(errors="replace"), code, mimetype=kind)
