"""`twin sync`."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from twin_node.cli.options import DEFAULT_CONFIG, ConfigFile, StateFolder, robot
from twin_node.cli.printing import progress_bar
from twin_node.common.errors import ConfigError
from twin_node.common.words import printable

if TYPE_CHECKING:
    from twin_node.outputs.influxdb.uploader import Uploader

WAITS = (0.5, 1.0, 2.0)
"""Seconds before each further attempt at a batch: enough for a hiccup, not for an outage."""

LONGEST_WAIT = 300.0
"""Seconds. A server that asks for more is left for a later run."""

_log = logging.getLogger(__name__)


def sync(
    everything: Annotated[
        bool, typer.Option("--all", help="Send everything again, refused points included.")
    ] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    state: StateFolder = None,
) -> None:
    """Send InfluxDB every stored record that it lacks. Works while the daemon runs."""
    from twin_node.outputs.influxdb.server import ServerError
    from twin_node.outputs.influxdb.uploader import Uploader

    settings, folder = robot(config, state)
    if settings.influxdb is None:
        example = 'influxdb: {url: "http://localhost:8086", database: twin}'
        raise ConfigError(f"{config}: there is nowhere to send to; add a line like `{example}`")
    sent, began = Counter[str](), time.time()
    with closing(Uploader(settings, folder)) as uploader:
        try:
            if everything:
                uploader.start_over()
            elif not uploader.audit():
                _log.warning("the server cannot be asked what it holds; if it lost any, use --all")
            with progress_bar() as show:
                total = uploader.waiting()
                for table, rows in _with_retries(uploader):
                    sent[table] += rows
                    show(folder, sent.total() / max(total, sent.total()))
        except ServerError as error:
            _log.error("%s. Nothing is lost: %d rows wait here.", error, uploader.waiting())
            raise typer.Exit(1) from None
        print(
            f"Sent {sent['history']} records, {sent['alerts']} alerts and {sent['maintenance']} "
            f"maintenance events to {printable(uploader.server.name)}."
        )
        if refused := uploader.refusals():
            _log.warning("%s", uploader.explain(refused))
            raise typer.Exit(1 if refused.noticed >= began else 0)


def _with_retries(uploader: "Uploader") -> Iterator[tuple[str, int]]:
    from twin_node.outputs.influxdb.server import ServerError

    failures = 0
    while True:
        try:
            for batch in uploader.deliver():
                failures = 0
                yield batch
            return
        except ServerError as error:
            if failures == len(WAITS) or error.retry_after > LONGEST_WAIT:
                raise
            time.sleep(max(WAITS[failures], error.retry_after))
            failures += 1
