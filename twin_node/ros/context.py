"""What the supervisor tells its nodes, and what they tell each other."""

import json
import os
import signal
from dataclasses import asdict, dataclass, field
from pathlib import Path

from twin_node.model.config import Config
from twin_node.ros.mailbox import Mailbox


@dataclass(frozen=True)
class NodeContext:
    """Made once, so that a restarted node has the same joints even if `robot.yaml` was edited."""

    config: Config
    folder: Path
    simulated_folder: Path  # The one to use under `use_sim_time`.
    ros_args: tuple[str, ...] = ()
    supervisor: int = field(default_factory=os.getpid)
    models: Mailbox = field(default_factory=Mailbox)  # The estimator's correction model.
    owned: Mailbox = field(default_factory=Mailbox)  # The folder that the estimator has locked.
    heartbeats: Mailbox = field(default_factory=Mailbox)  # The fast loop's `Heartbeat`.

    @property
    def descriptors(self) -> list[int]:
        return [box.descriptor for box in (self.models, self.owned, self.heartbeats)]

    @property
    def over(self) -> bool:
        """Whether a node should stop. Nodes start with signals blocked, so none is ever missed."""
        return signal.SIGTERM in signal.sigpending() or os.getppid() != self.supervisor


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
