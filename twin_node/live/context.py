"""What a `LiveTwin` and its processes share."""

from dataclasses import dataclass, field

from twin_node.live.memory import Mailbox, Queue
from twin_node.live.processes import Context


@dataclass(frozen=True)
class LoopContext(Context):
    simulated: bool
    page: tuple[str, int | None] | None  # The host and port to serve it on.
    samples: Queue = field(default_factory=Queue)  # From the loop: see `samples.py`.
    findings: Mailbox = field(default_factory=Mailbox)  # The loop's own, pickled.
    address: Mailbox = field(default_factory=Mailbox)  # From the page.
