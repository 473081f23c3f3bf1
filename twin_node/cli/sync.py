"""`twin sync`."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, robot
from twin_node.cli.printing import progress_bar
from twin_node.common.errors import ConfigError, TwinError
from twin_node.common.words import printable

if TYPE_CHECKING:
    from twin_node.model.config import Config
    from twin_node.outputs.influxdb.server import ServerError
    from twin_node.outputs.notify.receivers import Receiver
    from twin_node.outputs.notify.transport import DeliveryError

WAITS = (0.5, 1.0, 2.0)
"""Seconds before each further attempt at a batch: enough for a hiccup, not for an outage."""

LONGEST_WAIT = 300.0
"""Seconds. A server that asks for more is left for a later run."""

_Sent = TypeVar("_Sent")
_log = logging.getLogger(__name__)


def sync(
    everything: Annotated[
        bool, typer.Option("--all", help="Send InfluxDB everything again, refused points included.")
    ] = False,
    test: Annotated[
        bool, typer.Option("--test", help="Only send each receiver in `notify` a test message.")
    ] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Deliver waiting notifications, and the records that InfluxDB lacks. The daemon may run."""
    from twin_node.outputs.notify.receivers import receivers

    settings, folder = robot(config, state)
    if test and everything:
        raise TwinError("--test sends a test message and nothing else; leave out --all")
    if not settings.notify and (test or settings.influxdb is None):
        example = 'notify: [{webhook: "http://localhost:9000/robots"}]'
        if not test:
            example += '` or `influxdb: {url: "http://localhost:8086", database: twin}'
        raise ConfigError(f"{config}: there is nowhere to send to; add a line like `{example}`")
    job = partial(_test, settings) if test else partial(_notify, settings, folder)
    with ThreadPoolExecutor(len(settings.notify) + 1) as pool:  # So that none waits for another.
        outcomes = pool.map(job, receivers(settings))
        try:
            sound = test or settings.influxdb is None or _upload(settings, folder, everything)
        finally:
            reports = list(outcomes)
            for report, failure in reports:
                print(report, end="\n" * bool(report))
                if failure:
                    _log.error("%s", failure)
    raise typer.Exit(0 if sound and not any(failure for _, failure in reports) else 1)


def _test(config: "Config", receiver: "Receiver") -> tuple[str, str]:
    """Returns what was done, and what failed."""
    from twin_node.outputs.notify.receivers import trial

    try:
        receiver.send(trial(config.robot))
    except TwinError as error:
        return "", str(error)
    return f"Sent a test message to {receiver.label}.", ""


def _notify(config: "Config", folder: Path, receiver: "Receiver") -> tuple[str, str]:
    """Returns what was done, and what failed."""
    from twin_node.outputs.notify.queue import Queue
    from twin_node.outputs.notify.transport import DeliveryError

    queue, sent = Queue(config, folder, receiver), 0
    history = queue.collect_stored()
    try:
        receiver.check()
        for _ in _with_retries(queue.deliver, DeliveryError):
            sent += 1
        failure = queue.refusal()
    except DeliveryError as error:
        failure = f"{error}. Nothing is lost: {_counted(len(queue.waiting))} kept here."
    report = f"Sent {_counted(sent)} to {receiver.label}."
    if history:
        report += f" Alerts that had come and gone already are left out: {history}."
    return report, failure


def _counted(notifications: int) -> str:
    return f"{notifications} notification{'s' * (notifications != 1)}"


def _upload(config: "Config", folder: Path, everything: bool) -> bool:
    """False if that failed."""
    from twin_node.outputs.influxdb.server import ServerError
    from twin_node.outputs.influxdb.uploader import Uploader

    sent, began = Counter[str](), time.time()
    with closing(Uploader(config, folder)) as uploader:
        try:
            if everything:
                uploader.start_over()
            elif not uploader.audit():
                _log.warning("the server cannot be asked what it holds; if it lost any, use --all")
            with progress_bar() as show:
                total = uploader.waiting()
                for table, rows in _with_retries(uploader.deliver, ServerError):
                    sent[table] += rows
                    show(folder, sent.total() / max(total, sent.total()))
        except ServerError as error:
            _log.error("%s. Nothing is lost: %d rows wait here.", error, uploader.waiting())
            return False
        print(
            f"Sent {sent['history']} records, {sent['alerts']} alerts and {sent['maintenance']} "
            f"maintenance events to {printable(uploader.server.name)}."
        )
        if refused := uploader.refusals():
            _log.warning("%s", uploader.explain(refused))
        return not (refused and refused.noticed >= began)


def _with_retries(
    deliver: Callable[[], Iterator[_Sent]], passing: "type[ServerError | DeliveryError]"
) -> Iterator[_Sent]:
    failures = 0
    while True:
        try:
            for batch in deliver():
                failures = 0
                yield batch
            return
        except passing as error:
            # One that is merely slow would get a copy of its notification with each attempt.
            unanswered = getattr(error, "unanswered", False)
            if failures == len(WAITS) or error.retry_after > LONGEST_WAIT or unanswered:
                raise
            time.sleep(max(WAITS[failures], error.retry_after))
            failures += 1
