"""The estimator's work: it owns the twin, feeds it, saves it, and hands out its model."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from twin_node.common.signals import Array, Batch, Finding
from twin_node.core.compensation.model import CorrectionModel
from twin_node.core.condition import Condition
from twin_node.inputs.stream.stream import STALE
from twin_node.live.overload import Overload
from twin_node.live.processes import Context, Owned
from twin_node.outputs.background import Senders, running
from twin_node.outputs.influxdb.background import record_senders
from twin_node.outputs.notify.background import Notifier
from twin_node.state.autosave import Autosave
from twin_node.state.session import Session
from twin_node.state.status import Document

MODEL_EVERY, REPORT_EVERY = 0.5, 1.0
"""Seconds between correction models, and between reports."""

IDLE_AFTER = 2 * STALE
"""Seconds without any news after which the twin has said that data has stopped, and is idle."""

IDLE_CYCLE, REVIEW_EVERY = 0.5, 5.0
"""Seconds between an idle twin's looks at the inputs, and between its new models and conditions.
In between, it repeats the last."""

NICENESS, LOWEST = 10, 19
"""Of the thread that analyses, so that the control loop and the robot's own stack come first; and
of the one that fits baselines."""

SWITCH_INTERVAL = 0.0002
"""Seconds for which a fit may keep the GIL. The analysis gives it up in many a call of NumPy."""


class Arrived(NamedTuple):
    batch: Batch
    lag: float  # Seconds that its oldest message had waited.
    more: bool = False  # Whether a backlog was left for the next batch.


class Link(Protocol):
    """What joins the estimator to a robot: ROS topics, or a `LiveTwin`."""

    cycle: float  # Seconds between takes.

    def take(self) -> Arrived:
        """What has come since the last call. It never waits."""

    def clock(self) -> float:
        """The time by which to date an alert while no data comes."""

    def findings(self) -> list[Finding]:
        """What is wrong with the link itself."""

    def hand_over(self, model: CorrectionModel, latent: Array) -> None:
        """Post the model to the context's `models`, and pass on the latent with its confidence."""

    def report(self, condition: Condition, status: Document, overloaded: bool) -> None:
        """Pass on the condition, once a second."""


@dataclass
class _Every:
    seconds: float
    cycle: float
    _next: float = 0.0

    def due(self, now: float, at_once: bool = False) -> bool:
        """After a call `at_once`, it leaves room for the next such call to be a cycle late."""
        if due := at_once or now >= self._next:
            self._next = now + self.seconds + (at_once - 0.5) * self.cycle
        return due


def serve(context: Context, folder: Path, simulated: bool, connect: Callable[[], Link]) -> None:
    """Until the context is over and all data is stored. It connects once it owns the folder."""
    with Session(context.config, folder, live=True, simulated=simulated) as session:
        twin, autosave = session.twin, Autosave(session)
        autosave.update(twin.condition(), time.monotonic())
        link = connect()
        context.ownership.post(pickle.dumps(Owned(folder, twin.now)))
        notifier = Notifier(context.config, folder)
        earlier = {a.kind: a.message for a in twin.condition().alerts if a.cleared is None}
        deliveries = running([*record_senders(context.config, folder), *notifier.senders], earlier)
        with deliveries as senders, _fitter() as fitter:
            twin.fit_in(fitter)
            _give_way(NICENESS)
            _follow(context, link, session, autosave, senders, notifier)
            session.stop()
            notifier.update(session.status(twin.condition()))


def _follow(
    context: Context,
    link: Link,
    session: Session,
    autosave: Autosave,
    senders: Senders,
    notifier: Notifier,
) -> None:
    def review(now: float, asked: bool) -> tuple[Condition, Document]:
        autosave.update(condition := twin.condition(), now, asked)
        context.status.post(pickle.dumps(status := session.status(condition)))
        notifier.update(status)
        return condition, status

    twin, overload = session.twin, Overload()
    periods = MODEL_EVERY, REPORT_EVERY, REVIEW_EVERY
    modelling, reporting, reviewing = (_Every(seconds, link.cycle) for seconds in periods)
    before = stirred = time.monotonic()
    model: tuple[CorrectionModel, Array] | None = None
    report: tuple[Condition, Document] | None = None
    while True:
        now, over = time.monotonic(), context.over
        batch, lag, more = link.take()
        twin.shed(overload.shedding(lag, now))
        troubles = [*overload.findings(), *link.findings(), *senders.findings()]
        if len(batch.joints) or batch.chunks or troubles != twin.troubles.get("driver"):
            stirred = now
        twin.troubles["driver"], stepped = troubles, twin.now
        twin.feed(batch)
        session.alive(fed=bool(len(batch.joints)))
        if over and not more:
            return
        if not len(batch.joints):
            twin.wait(now - before, link.clock())
        due = reporting.due(now)
        if asked := due and session.apply_requests():
            stirred = now
        idle = now - stirred > IDLE_AFTER
        if not idle or reviewing.due(now):
            model = report = None
        if modelling.due(now, at_once=twin.now != stepped):
            link.hand_over(*(model := model or (twin.correction(), twin.latent)))
        if due:
            link.report(*(report := report or review(now, asked)), overload.lasting)
        before = now
        if not more:
            time.sleep(max(now + (IDLE_CYCLE if idle else link.cycle) - time.monotonic(), 0))


@contextmanager
def _fitter() -> Iterator[Executor]:
    """What is still waiting at the end is dropped: its motion is stored, and fitted next time."""
    sys.setswitchinterval(SWITCH_INTERVAL)
    executor = ThreadPoolExecutor(1, "fit", _give_way, (LOWEST,))
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def _give_way(by: int) -> None:
    """Lower this thread's priority."""
    niceness = min(os.getpriority(os.PRIO_PROCESS, 0) + by, LOWEST)
    os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), niceness)
