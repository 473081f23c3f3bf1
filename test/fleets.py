"""Many robots, made from one real status and stored as their owners store them."""

import copy
import json
import threading
import time
from contextlib import closing, contextmanager, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from twin_node.common.words import date
from twin_node.state.store import Store

DAY = 86_400.0


def healthy(template, name, model="arm", source="recording", age=0.0, hours=2000.0):
    """Each joint is as the template's first, but for the last digits of its baseline."""
    status, now = copy.deepcopy(template), time.time() - age
    first = next(iter(status["joints"].values()))
    for joint in status["joints"]:
        own = status["joints"][joint] = copy.deepcopy(first)
        own |= {"friction_shift": {"value": 0.0, "sd": 0.02}, "sensitivity": {"value": 0.15}}
        own |= {"operating_hours": hours, "archard_exposure": 1e5 * hours, "phase": "steady"}
        own |= {"remaining_hours": None, "end_of_life": None}
        own["baseline"]["coulomb"] += 1e-9 * sum(map(ord, f"{name}{model}"))
    watch = {"source": source, "received": now, "reported": now}
    return status | {"robot": name, "model": model, "time": now, "watch": watch, "alerts": []}


def alerted(status, kind="friction", joint=None, level="warning", category="wear", sensor=None):
    status["alerts"].append(
        {"id": len(status["alerts"]) + 1, "kind": kind, "joint": joint, "sensor": sensor}
        | {"level": level, "category": category, "raised": status["time"], "critical": None}
        | {"message": f"Seen: {kind}.", "cleared": None, "acknowledged": None}
    )
    return status


def wearing(status, joint, shift=0.3, days=None, level="warning"):
    """With `days` to the early end of its life, and an alert unless `level` is None."""
    own = status["joints"][joint]
    own["friction_shift"]["value"] = shift
    if days is not None:
        left = {"low": 24 * days, "median": 48 * days, "high": 72 * days}
        dates = {key: date(status["time"] + 3600 * hours) for key, hours in left.items()}
        own |= {"remaining_hours": left, "end_of_life": {"cause": "friction", **dates}}
    return alerted(status, "friction", joint, level) if level else status


def blinded(status, joint):
    unknown = {"value": None, "reason": "its driver sends no effort"}
    status["joints"][joint] |= {"friction_shift": unknown, "sensitivity": unknown, "symptoms": {}}
    return status


def silenced(status):
    """Its twin is alive, and stays so for however long a test takes."""
    status["watch"]["reported"] = time.time() + 3600
    return alerted(status, "stale", category="data")


def store(folder, status):
    with closing(Store(folder, status["robot"], status["simulated"])) as owner:
        owner.commit({"status": status | {"alerts": None}, "status_alerts": status["alerts"]})
    return folder


def plant(template, count):
    """Mostly sound, with some of each trouble, and two models."""
    joints = list(template["joints"])
    for i in range(count):
        status = healthy(template, f"cell{i:03d}", "UR10e" if i % 3 else "KR 16", hours=900 + 7 * i)
        for k, own in enumerate(status["joints"].values()):
            own["friction_shift"]["value"] = 0.004 * ((7 * i + 3 * k) % 11 - 4)
            own["wear_rate"] = {"value": 1e-10 * (1 + (i + k) % 5 / 10), "sd": 2e-11}
        joint = joints[i % len(joints)]
        if i % 67 == 5:
            wearing(status, joint, 0.55, 0, "critical")
        elif i % 13 == 7:
            wearing(status, joint, 0.2 + i / 1000, 2 + i % 30)
        elif i % 23 == 3:
            wearing(status, joint, 0.13, 40 + i % 40, None)
        elif i % 47 == 9:
            blinded(status, joint)
        elif i % 59 == 11:
            status = silenced(healthy(template, status["robot"], status["model"], "live", 900 * i))
        elif i == 14:
            alerted(status, "voltage_sag", category="power")
        yield status | {"simulated": i == 20}


@contextmanager
def answering(body, code=200, ahead=0.0, pause=0.0, kind="application/json", asked=None):
    """A server whose clock is `ahead`, and that takes `pause` seconds over each 100 bytes."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    closed = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if asked is not None:
                asked.append((self.path, self.headers["Authorization"]))
            self.send_response_only(code)
            self.send_header("Date", formatdate(time.time() + ahead, usegmt=True))
            self.send_header("Content-Type", kind)
            self.end_headers()
            with suppress(ConnectionError):
                for first in range(0, len(data), size := 100 if pause else len(data)):
                    closed.wait(pause)
                    self.wfile.write(data[first : first + size])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            closed.set()
            server.shutdown()
