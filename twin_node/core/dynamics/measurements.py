"""A step's bins as a chain's filter takes them: half a second at a time.

All that does not depend on the filter's state is worked out once for the whole step. So are the
model's slopes, for as long as the state stays near to where they were taken.
"""

from dataclasses import dataclass, replace

import numpy as np

from twin_node.common.signals import Array, Indices, Mask, zeroed
from twin_node.core.dynamics.baseline import Baseline, operation
from twin_node.core.dynamics.bins import BIN, Bins
from twin_node.core.dynamics.joint_model import design_matrix, linearise
from twin_node.core.dynamics.layout import Layout
from twin_node.core.dynamics.parts import stops
from twin_node.core.dynamics.short_steps import ShortSteps

LINEAR = 0.05
"""The share by which the state may move a joint's friction before the model is linearised again.
The error until then is of the order of its square."""


@dataclass(frozen=True)
class Sample:
    """Some of one chain's bins."""

    inputs: Bins  # Of all the joints that load it.
    bins: Bins  # Of its own, less what the model missed there on an earlier pass.
    used: Mask
    new: Mask  # Where there was none.

    def __getitem__(self, rows: slice | Indices) -> "Sample":
        return Sample(self.inputs[rows], self.bins[rows], self.used[rows], self.new[rows])

    def stops(self, since: float | None) -> Mask:
        """The bins before which the robot had stopped, having last moved at `since`."""
        moving, stopped = self.used.any(axis=1), np.zeros(len(self.used), bool)
        before = -np.inf if since is None else since
        stopped[moving] = stops(np.concatenate([[before], self.bins.t[moving]]), BIN)
        return stopped

    def of_one_part(self, steps: ShortSteps) -> "Sample":
        """Without new motion before a step's last stop: the filter knows of one part at a time."""
        move = self.stops(None).cumsum()
        earlier = move < move[steps.last][steps.of_row]
        return replace(self, used=self.used & ~(self.new & earlier[:, None]))


class Measurements:
    """Of one filter. Its lists, and the first axis of its tallies, go by short step."""

    def __init__(
        self,
        sample: Sample,
        regressor: Array,
        steps: ShortSteps,
        layout: Layout,
        baseline: Baseline,
        since: float | None,
    ) -> None:
        """`since` is the time of the last bin that the filter was given."""
        self.sample, self.steps, self._layout = sample, steps, layout
        bins, used = sample.bins, sample.used
        self.doing = operation(bins, baseline.temperature, baseline.observed, sample.new)
        self.load_effect = layout.load_effect(regressor, sample.new)

        ways = bins.direction * (used & sample.new)
        counts = steps.sums(np.array([used, used | bins.stance, ways > 0, ways < 0]))
        self.seconds = BIN * counts[0]  # That are used, by joint.
        self.lasted: list[float] = (BIN * counts[1].max(axis=1)).tolist()  # With stance.
        self.slid = BIN * counts[2:].swapaxes(0, 1)  # Seconds of new motion each way, by joint.
        self.warming = zeroed(self.doing.warming[steps.last])
        self.stopped: list[bool] = (steps.sums(sample.stops(since)) > 0).tolist()
        times = np.maximum.accumulate(np.where(used.any(axis=1), bins.t, -np.inf))
        self.times: list[float] = times[steps.last].tolist()  # Of the last bin that is used.

        # The design matrix has a row for each bin of each joint that is used.
        row, self._joint = used.nonzero()
        self._edges: list[int] = row.searchsorted(steps.edges).tolist()
        self._reach = LINEAR * baseline.friction[self._joint]
        self._load_factor = 2 * baseline.parameters.load_factor[self._joint]  # It may change sign.
        self._linear: _Linearisation | None = None

    def any(self, k: int) -> bool:
        """Whether a short step has something to learn from."""
        return self._edges[k] < self._edges[k + 1]

    def innovation(self, k: int, state: Array) -> tuple[Array, Array, Indices]:
        """What the state does not predict of a short step, its design matrix, and each row's joint.

        Steps must be asked for in order.
        """
        first, end = self._edges[k : k + 2]
        joint, own = self._joint[first:end], self._layout.own
        if linear := self._linear:
            rows, moved = slice(first - linear.first, end - linear.first), state - linear.state
            design = linear.design[rows]
            change = design @ moved
            # Parameters may move far while their effects cancel, as those of cold and wear do.
            # The model is linear in the load, but for the friction that comes with its size.
            size = abs(design[:, own]) @ abs(moved[own]) + self._load_factor[first:end] * abs(
                change
            )
            if (size <= self._reach[first:end]).all():
                return linear.error[rows] - change, design, joint
        self._linear = linear = self._linearise(k, state)
        return linear.error[: end - first], linear.design[: end - first], joint

    def _linearise(self, k: int, state: Array) -> "_Linearisation":
        """Short step `k` and all that follow."""
        rows, layout = slice(self.steps.rows[k].start, None), self._layout
        effect, used = self.load_effect[rows], self.sample.used[rows]
        own, load = state[layout.slots], np.asfortranarray(effect @ state[layout.load])
        predicted, own_slopes, load_slope = linearise(own, self.doing[rows], load)
        design = design_matrix(own_slopes, effect * load_slope[..., None], used)
        error = (self.sample.bins.torque[rows] - predicted)[used]
        return _Linearisation(state.copy(), self._edges[k], error, design)


@dataclass(frozen=True)
class _Linearisation:
    """The innovation is `error` − `design`·(x − `state`), for the rows from `first` on."""

    state: Array
    first: int
    error: Array
    design: Array
