"""A webhook on loopback that can be down, and states with chosen alerts."""

import json
from contextlib import closing, contextmanager

from outputs.influxdb.servers import stand_in

from twin_node.common.actions import worded
from twin_node.state.store import Store

LONG_AGO = 1_700_000_000.0


def alert(number, **values):
    usual = {"category": "wear", "kind": "friction", "level": "warning", "joint": f"j{number}"}
    empty = dict.fromkeys(("sensor", "cleared", "acknowledged", "critical"))
    own = {"id": number, "raised": LONG_AGO + number, "message": "Friction is up."}
    return worded(usual | empty | own | values)


def over(number, **values):
    return alert(number, cleared=LONG_AGO + 1000, **values)


def status(*alerts):
    return {"robot": "arm", "simulated": False, "time": LONG_AGO + 2000, "alerts": list(alerts)}


def store(folder, *alerts, simulated=False):
    with closing(Store(folder, "arm", simulated)) as owner:
        owner.commit({"status": status() | {"alerts": None}, "status_alerts": list(alerts)})


class Hook:
    """`answer` is a status, None to cut the connection, or a function of the payload."""

    def __init__(self):
        self.answer, self.taken = 200, []

    def __call__(self, request):
        payload = json.loads(request.body)
        answer = self.answer(payload) if callable(self.answer) else self.answer
        if answer == 200:
            self.taken.append(payload)
        return (answer, b"") if isinstance(answer, int) else answer

    @property
    def events(self):
        return [(each["id"], each["event"]) for each in self.taken]


@contextmanager
def webhook(tls=None):
    with stand_in(hook := Hook(), tls) as server:
        hook.url, hook.requests = server.url, server.requests
        yield hook
