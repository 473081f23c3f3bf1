"""Puts a sensor's frames on its joint's clock, and holds them back while it checks that clock."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from twin_node.common.signals import Unknown
from twin_node.core.vibration.clock import REACH, ClockReading, SensorClock
from twin_node.core.vibration.cues import Fit, fit
from twin_node.core.vibration.framing import LATENESS, Frame
from twin_node.core.vibration.look import Look
from twin_node.core.vibration.quality import LARGEST
from twin_node.core.vibration.schedule import Schedule
from twin_node.core.vibration.shaft import HISTORY, Shaft
from twin_node.state.schema.sensors import AlignerState, Spoiled

LOOK = 5.0  # s of signal in a look: a few moves.
SHORTEST_LOOK = 2.0  # s that must do where the stream ends.
MOST_FRAMES = 100  # That go by in a look, of which those amid steady speed or rest are no use.
HOLD = 10.0  # s for which frames wait for a look. Bursts wait for the first one however long.
SILENCE = 60.0  # s without a frame that end a look. Some sensors send a burst every 20 or 30 s.
MOVED = 0.02  # s. An offset wrong by as much hides a fault, and puts levels in the wrong bins.
LOST = 4  # Looks at starts and stops that are not the joint's, before that is said.

Ready: TypeAlias = list[tuple[Frame, Shaft]]
"""Frames on the joint's clock, each with the motion around it."""

_STEADY = "the speed has not changed, and while it is steady an offset does no harm"
_EARLY = "there has been too little signal while the speed changed"
_LOST = Unknown("the signal starts and stops, but not with the joint at any offset in reach")
_BLANK = "neither the level nor any tone or impact follows the motion clearly enough"


class Aligner:
    """Frames go in as they are stamped, and come out in the same order."""

    def __init__(self, delay: float) -> None:
        self._clock = SensorClock(delay)
        self._last: float | None = None  # The end of the last frame.
        self._unbroken = 0.0  # s of the stream up to there.
        self._skipped = False  # The frame after that.
        self._strange = 0  # Looks at a level that swung unexplained, less those at a steady one.
        self._astray = False  # Some such looks stand, and the last found no offset.
        self._reason = _STEADY
        self.reset()

    def reset(self) -> None:
        """For a joint that is to be learned anew. The clocks are the same, so the offset stays."""
        self._schedule = Schedule()
        self._look: Look | None = None
        self._held: list[Frame] = []
        self._passed = 0  # Frames since the look began.
        self._seen: tuple[float, int] = np.nan, 0  # The newest motion, and its breaks.
        self._settled = False  # A later change of the offset is a step, and no correction.
        self._at_stake: Spoiled | None = None  # What has been learned until then.
        self._spoiled: Spoiled | None = None

    @property
    def lost(self) -> bool:
        """Whether the signal starts and stops, but not with the joint at any offset in reach."""
        return self._strange >= LOST

    @property
    def astray(self) -> bool:
        """Whether it is `lost`, or may be."""
        return self._astray or self.lost

    def offset(self, t: float) -> float:
        return self._clock.offset(t)

    def reading(self) -> ClockReading:
        reading = self._clock.reading(self._last or 0.0, self._reason)
        return replace(reading, offset=_LOST, drift=_LOST) if self.lost else reading

    def take_spoiled(self) -> Spoiled | None:
        """Once: what was learned at an offset that has proved wrong."""
        spoiled, self._spoiled = self._spoiled, None
        return spoiled

    def needs(self, frame: Frame, shaft: Shaft) -> float:
        """The time up to which motion must be in before this frame, the next, is added."""
        seen, self._seen = self._seen, (shaft.newest, shaft.breaks)
        if not frame.follows:
            self._restart_if_evident(frame, shaft)
        if not frame.follows or shaft.breaks != seen[1]:
            self._break(frame)
        # At a steady speed a look stays due, and the motion need not be asked at every frame.
        news = not frame.follows or self._seen != seen or self._schedule.looked == self._last
        if news and not self._look and self._schedule.due(frame.t):
            look = Look(frame.t, *self._clock.window(frame.t), self._clock.drift)
            if shaft.varies(*look.around(frame)):
                self._look, self._passed = look, 0
                self._schedule.begin()
                self._reason = _EARLY if self._reason == _STEADY else self._reason
        return self._look.around(frame)[1] if self._look else frame.end - self.offset(frame.t)

    def add(self, frame: Frame, shaft: Shaft, usable: bool) -> Ready:
        """Returns the frames that need wait no longer. Only a `usable` one is looked at."""
        if self._skipped:
            frame, self._skipped = replace(frame, follows=False), False
        ready = self.close() if self._passed and frame.t < (self._last or 0) - LATENESS else []
        self._unbroken = self._unbroken * frame.follows + frame.end - frame.t
        self._last = frame.end
        if not (look := self._look):
            return [*ready, (self._aligned(frame), shaft)]
        around = look.around(frame)
        look.shaft.extend(shaft.between(*around))
        if usable and shaft.varies(*around) and np.abs(frame.samples).max() < LARGEST:
            look.frames.append(frame)
        self._held.append(frame)
        self._passed += 1
        if look.seconds >= LOOK or self._passed >= MOST_FRAMES:
            return self.close()
        patient = self._schedule.looked is None or frame.t - look.start < HOLD
        return [] if patient else self._release(look)

    def skip(self) -> None:
        """The next frame is left out, so the one after follows none."""
        self._skipped = True

    def expire(self, now: float) -> Ready:
        """End a look whose stream has stopped. `now` is on the joint's clock."""
        if not self._look or self._last is None:
            return []
        silent = now + self.offset(self._last) - self._last
        patience = HOLD - LOOK if self._unbroken >= SHORTEST_LOOK else SILENCE
        return self.close() if silent > patience else []

    def close(self) -> Ready:
        """Make what can be made of the open look."""
        look, self._look, self._passed = self._look, None, 0
        if not look:
            return []
        found = None
        if look.seconds >= SHORTEST_LOOK:
            found = self._judge(look)
        elif self._schedule.prompted:
            self._schedule.broke()
        self._settled |= self._clock.confirmed
        if look.frames and not self._settled and self._at_stake != "levels":
            steady = found and not (found.swings or found.by_level)
            self._at_stake = "spectrum" if steady else "levels"
        return self._release(look)

    def state(self) -> AlignerState:
        own = self._last, self._strange, self._reason, self._settled, self._at_stake
        return AlignerState(self._clock.state(), self._schedule.state(), *own)

    def load(self, state: AlignerState | None, learned: bool) -> None:
        """Without a state, all that has been `learned` was learned by the stamps as they came."""
        if not state:
            self._at_stake = "levels" if learned else None
            return
        self._last, self._settled, self._at_stake = state.last, state.settled, state.at_stake
        if state.clock.delay == self._clock.delay:  # Whoever has changed it knows better.
            self._clock.load(state.clock)
            self._schedule.load(state.schedule)
            self._strange, self._reason = state.strange, state.reason

    def _break(self, frame: Frame) -> None:
        """One stream or the other has a gap, in which its clock may have been set."""
        self._settled |= self._clock.agreed > 0 and not self._look
        self._clock.pause(frame.t - (self._last or frame.t), doubt=not self._schedule.choppy)
        if self._passed or not self._look:
            self._schedule.broke()

    def _restart_if_evident(self, frame: Frame, shaft: Shaft) -> None:
        """After days of drift, a restarted driver's frames may fit no motion but by `delay`."""
        offsets = self.offset(frame.t), self._clock.delay
        followed, configured = (-LOOK < shaft.newest - frame.t + each < HISTORY for each in offsets)
        if configured and not followed and abs(offsets[0] - offsets[1]) > 2 * REACH:
            self._clock.restart()

    def _judge(self, look: Look) -> Fit:
        scene, clock, prompted = look.scene(), self._clock, self._schedule.prompted
        before = clock.offset(scene.t)
        found = fit(scene, before)
        unsure = clock.update(scene.t, scene.scatter, found, prompted)
        self._strange = self._strangeness(found)
        self._reason, self._astray = _BLANK, self._strange > 0 and not found.match
        # Once it is lost, looks are in vain until a break has let the clock be set.
        again = unsure and prompted if self.lost else unsure or self._astray
        self._schedule.end(self._last or scene.t, again)
        if not self._settled and self._at_stake and abs(clock.offset(scene.t) - before) > MOVED:
            self._spoiled = self._at_stake if found.by_level else "spectrum"
        return found

    def _strangeness(self, found: Fit) -> int:
        """The count of strange looks, with this one, which the clock has been told of."""
        clock = self._clock
        if not clock.doubted and (clock.agreed >= LOST or (found.match and clock.confirmed)):
            return 0
        # Matches that keep changing are chance, unless a break has let the clock be set.
        fickle = found.match and clock.agreed == 1 and not self._schedule.prompted
        if found.astray or (found.swings and fickle):
            return min(self._strange + 1, 2 * LOST)
        return max(self._strange - 1, 0)

    def _release(self, look: Look) -> Ready:
        held, self._held = self._held, []
        return [(self._aligned(frame), look.shaft) for frame in held]

    def _aligned(self, frame: Frame) -> Frame:
        offset = self.offset(frame.t)
        return replace(frame, t=frame.t - offset, end=frame.end - offset) if offset else frame
