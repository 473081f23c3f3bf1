// The controller's parameters, which docs/corrections.md lists.

#ifndef TWIN_CONTROLLER__PARAMETERS_HPP_
#define TWIN_CONTROLLER__PARAMETERS_HPP_

#include <algorithm>
#include <cstddef>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "rclcpp_lifecycle/lifecycle_node.hpp"
#include "twin_node/command_corrector.hpp"

namespace twin_controller
{

using Names = std::vector<std::string>;

/// Of `name` among `names`; their number if it is not there.
inline std::size_t place(const Names & names, const std::string & name)
{
  return static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
}

struct Parameters
{
  Names joints, command_interfaces, state_interfaces;
  twin_node::Scope scope{};
  std::string corrected_interface, model_topic, reference_topic;
  double reference_rate = 0.0;

  Parameters() = default;

  /// Throws std::invalid_argument, naming the parameter.
  explicit Parameters(rclcpp_lifecycle::LifecycleNode & node)
  : joints(get(node, "joints", Names{})),
    command_interfaces(get(node, "command_interfaces", Names{})),
    state_interfaces(get(node, "state_interfaces", Names{"position", "velocity"})),
    model_topic(get(node, "model_topic", std::string("twin/model"))),
    reference_topic(get(node, "reference_topic", std::string("twin/reference"))),
    reference_rate(get(node, "reference_rate", 0.0))
  {
    const auto torques = get(node, "max_correction", std::vector<double>{});
    const auto offsets = get(node, "max_offset", std::vector<double>{});
    const auto observed = get(node, "observed_joints", Names{});
    require(!joints.empty(), "`joints` is empty");
    require(torques.empty() != offsets.empty(), "give either `max_correction` or `max_offset`");

    const bool torque = offsets.empty();
    const std::string limit = torque ? "`max_correction`" : "`max_offset`";
    corrected_interface = torque ? "effort" : "position";
    scope = {torque ? twin_node::Kind::kTorque : twin_node::Kind::kOffset, joints,
      torque ? torques : offsets};
    scope.joints.insert(scope.joints.end(), observed.begin(), observed.end());
    require(scope.limits.size() == joints.size(), limit + " needs a value for each of `joints`");

    const std::set<std::string> commands(command_interfaces.begin(), command_interfaces.end());
    require(commands.size() == command_interfaces.size(), "`command_interfaces` has one twice");
    require(
      commands.count(corrected_interface),
      limit + " needs `" + corrected_interface + "` in `command_interfaces`");
    require(
      state_interfaces == Names{"position"} || state_interfaces == Names{"position", "velocity"},
      "`state_interfaces` must be [position] or [position, velocity]");
    require(
      reference_rate == 0 || (reference_rate >= kLeastRate && reference_rate <= kMostRate),
      "`reference_rate` must be 0, or from 20 to 10000 Hz");
  }

private:
  /// Hz. The twin holds a reference for 50 ms, and no timer keeps more than the latter.
  static constexpr double kLeastRate = 20.0, kMostRate = 1e4;

  static void require(bool holds, const std::string & fault)
  {
    if (!holds) {
      throw std::invalid_argument(fault);
    }
  }

  template<class Value>
  static Value get(rclcpp_lifecycle::LifecycleNode & node, const std::string & name, Value usual)
  {
    try {
      return node.has_parameter(name) ?
             node.get_parameter(name).get_value<Value>() : node.declare_parameter(name, usual);
    } catch (const std::runtime_error & error) {
      throw std::invalid_argument("`" + name + "`: " + error.what());
    }
  }
};

}  // namespace twin_controller

#endif  // TWIN_CONTROLLER__PARAMETERS_HPP_
