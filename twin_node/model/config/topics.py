"""The `topics` section of `robot.yaml`."""

from twin_node.model.config.section import Section, Topic

_LATER = (
    "ambient_temperature",
    "dynamic_joint_states",
    "motor_pwm",
    "motors_enabled",
    "foot_contacts",
)


class Topics(Section):
    """Where the inputs are, live and in bags. A relative name follows the nodes' namespace."""

    joint_states: Topic = "joint_states"
    reference: Topic = "twin/reference"
    controller_state: Topic = "joint_trajectory_controller/controller_state"
    motor_currents: Topic = "motor_currents"
    joint_temperatures: Topic = "joint_temperatures"
    battery_state: Topic = "battery_state"
    output_states: Topic = "output_joint_states"
    ambient_temperature: Topic = "ambient_temperature"
    dynamic_joint_states: Topic = "dynamic_joint_states"
    motor_pwm: Topic = "motor_pwm"
    motors_enabled: Topic = "motors_enabled"
    foot_contacts: Topic = "foot_contacts"

    def guessed(self, key: str) -> bool:
        """Whether this is a default that configurations older than it may have another use for."""
        return key in _LATER and key not in self.model_fields_set
