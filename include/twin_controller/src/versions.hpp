// What differs between the releases of ros2_control: 2 is Humble's, 4 Jazzy's and 5 Kilted's.

#ifndef TWIN_CONTROLLER__VERSIONS_HPP_
#define TWIN_CONTROLLER__VERSIONS_HPP_

#include <limits>

#if ROS2_CONTROL_MAJOR < 3
#define TWIN_CONTROLLER_CYCLE_ARGUMENTS
#else
#define TWIN_CONTROLLER_CYCLE_ARGUMENTS const rclcpp::Time &, const rclcpp::Duration &
#endif

namespace twin_controller
{

/// NaN if asynchronous hardware is holding the interface.
template<class Interface>
double read(const Interface & interface)
{
#if ROS2_CONTROL_MAJOR * 1000 + ROS2_CONTROL_MINOR < 4027
  return interface.get_value();
#else
  return interface.get_optional().value_or(std::numeric_limits<double>::quiet_NaN());
#endif
}

/// If asynchronous hardware is holding the interface, the last cycle's command stands, and
/// ros2_control counts the miss.
template<class Interface>
void write(Interface & interface, double value)
{
  static_cast<void>(interface.set_value(value));
}

}  // namespace twin_controller

#endif  // TWIN_CONTROLLER__VERSIONS_HPP_
