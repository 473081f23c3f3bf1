"""The keys of a first `robot.yaml` that say how the robot's base moves."""

from collections.abc import Iterator
from dataclasses import dataclass

from twin_node.tools.commissioning.inventory import nearness
from twin_node.tools.commissioning.scalar import scalar
from twin_node.tools.commissioning.walking import Walking


@dataclass
class BaseDraft:
    walking: Walking
    imus: dict[str, str]  # Frames, by topic.
    states: str  # The joint states' topic.
    declared: bool | None  # Whether it floats, if the user said.
    tried: bool = False  # Whether any data was looked at.

    @property
    def floats(self) -> bool:
        return bool(self.walking.reason) if self.declared is None else self.declared

    def lines(self) -> Iterator[str]:
        """With a `#` before what is not known to hold."""
        if self.declared is False:
            yield "floating_base: false"
        if not (self.floats or self.walking.legs):
            return
        off = "" if self.floats else "# "
        if self.declared is not False:
            yield f"{off}floating_base: true  # It walks, so friction is learned in swing."
        if body := self.walking.anatomy:
            topic = self._imu_topic()
            link = body.imu_link(self.imus.get(topic or ""))
            keys = f"link: {scalar(link or (body.links or ('base_link',))[0])}"
            keys += f", topic: {scalar(topic)}" if topic else ""
            sure = self.floats and link and (self.walking.imu or not self.tried)
            yield f"{'' if sure else '# '}imu: {{{keys}}}  # The link in whose frame it measures."
        if feet := self.walking.feet:
            yield f"{off}feet: [{', '.join(map(scalar, feet))}]"

    def remarks(self) -> Iterator[str]:
        walking = self.walking
        if self.declared is None and self.floats:
            yield f"Took it for a walking robot: {walking.reason}. If it is not, give --fixed-base."
        elif self.declared is None and walking.hung:
            yield (
                "Took its base as fixed: its legs carry only themselves here, as on a stand. If it "
                "will walk, give --floating-base."
            )
        elif not self.floats and walking.on_ground:
            yield f"Its base is fixed as you said, but {walking.on_ground}."
        if not self.floats:
            return
        if walking.misfit:
            yield walking.misfit
        if not walking.anatomy:
            yield "A walking robot's friction takes its URDF, with masses: give --urdf."
        elif not any(line.startswith("imu:") for line in self.lines()):
            lack = "no link is known to be its frame" if walking.imu else "none was found"
            yield f"An IMU narrows each friction shift's sd, but {lack}: see `imu` in the file."

    def _imu_topic(self) -> str | None:
        """A lidar or a camera has an IMU too, whose frame is seldom the one called so."""
        body = self.walking.anatomy
        links, own = (body.links, body.imu_link()) if body else ((), None)

        def merit(topic: str) -> tuple[bool, bool, int, int]:
            frame = self.imus[topic]
            return frame == own, frame in links, nearness(self.states, topic), -len(topic)

        return max(sorted(self.imus), key=merit, default=None)
