// What differs between the releases of ros2_control: 2 is Humble's, 4 Jazzy's and 5 Kilted's.

#ifndef TWIN_CONTROLLER__VERSIONS_HPP_
#define TWIN_CONTROLLER__VERSIONS_HPP_

#include <limits>
#include <map>
#include <mutex>
#include <string>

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

/// Storage for an exported interface, which is the same for one name as long as the process lives.
/// Humble's controller manager keeps the first address that it was given for a name, even after
/// the controller is unloaded and loaded again. Not for use in the cycle.
inline double * lasting_storage(const std::string & name)
{
  static std::mutex mutex;
  static auto & values = *new std::map<std::string, double>;
  const std::lock_guard lock(mutex);
  return &values[name];
}

}  // namespace twin_controller

#endif  // TWIN_CONTROLLER__VERSIONS_HPP_
