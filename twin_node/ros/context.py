"""What the supervisor tells its nodes, and what they tell each other."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from twin_node.live.memory import Mailbox
from twin_node.live.processes import Context


@dataclass(frozen=True)
class NodeContext(Context):
    simulated_folder: Path  # The one to use under `use_sim_time`.
    ros_args: tuple[str, ...] = ()
    heartbeats: Mailbox = field(default_factory=Mailbox)  # The fast loop's `Heartbeat`.


@dataclass(frozen=True)
class Heartbeat:
    """How the fast loop is doing. Latencies are from arrival to reply, over the last second."""

    enabled: bool = True
    answered: int = 0
    dropped: int | None = 0  # None where the middleware cannot tell.
    median_us: int | None = None
    p99_us: int | None = None

    def post(self, box: Mailbox) -> None:
        box.post(json.dumps(asdict(self)).encode())

    @classmethod
    def read(cls, box: Mailbox) -> "Heartbeat | None":
        return cls(**json.loads(message)) if (message := box.read()) else None
