"""The `imu` section of `robot.yaml`."""

from twin_node.model.config.section import Name, Section, Topic


class ImuConfig(Section):
    """The inertial measurement unit of a robot on a floating base."""

    link: Name
    topic: Topic = "imu"
