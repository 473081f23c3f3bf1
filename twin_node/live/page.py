"""The process that serves a `LiveTwin`'s page."""

import time

from twin_node.live.context import LoopContext
from twin_node.live.processes import LOOK_EVERY
from twin_node.outputs.page.server import serving


def run(context: LoopContext) -> None:
    assert context.page
    with serving(context.config, context.folder, *context.page, context.live_status) as address:
        while not context.over:
            context.address.post(address.encode())  # It is the heartbeat too.
            time.sleep(LOOK_EVERY)
