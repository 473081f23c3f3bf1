"""A `LiveTwin`'s processes, seen from outside."""

import time
from contextlib import suppress
from pathlib import Path


def estimators(parent):
    """Their process ids. One that has ended has no command."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            own = f"PPid:\t{parent}\n" in (entry / "status").read_text()
            found += [int(entry.name)] * (own and b"estimator" in (entry / "cmdline").read_bytes())
    return found


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
