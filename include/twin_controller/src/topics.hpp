// All that happens outside the control cycle: models in, and the reference and the log out.

#ifndef TWIN_CONTROLLER__TOPICS_HPP_
#define TWIN_CONTROLLER__TOPICS_HPP_

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "parameters.hpp"
#include "rclcpp_lifecycle/lifecycle_node.hpp"
#include "sensor_msgs/msg/joint_state.hpp"
#include "std_msgs/msg/u_int8_multi_array.hpp"
#include "twin_node/command_corrector.hpp"
#include "twin_node/mailbox.hpp"

namespace twin_controller
{

using sensor_msgs::msg::JointState;
using std_msgs::msg::UInt8MultiArray;

/// A model ages on this clock, since a twin can die while simulated time stands still.
inline double steady_now()
{
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The callbacks share the node's default group, so no two run at once. Each owns what it uses,
/// since it may still be running when the controller is cleaned up.
class Topics
{
public:
  const std::shared_ptr<twin_node::CommandCorrector> corrector;
  /// From the cycle to its publisher; null unless the reference is published.
  std::shared_ptr<twin_node::Mailbox<JointState>> reference;

  Topics(rclcpp_lifecycle::LifecycleNode & node, const Parameters & parameters)
  : corrector(std::make_shared<twin_node::CommandCorrector>(parameters.scope))
  {
    receive_models(node, parameters);
    log_changes(node, parameters);
    if (parameters.reference_rate > 0) {
      publish_reference(node, parameters);
    }
  }

private:
  void receive_models(rclcpp_lifecycle::LifecycleNode & node, const Parameters & parameters)
  {
    models_ = node.create_subscription<UInt8MultiArray>(
      parameters.model_topic, rclcpp::QoS(1), [twin = corrector](const UInt8MultiArray & message) {
        Names names;
        for (const auto & dimension : message.layout.dim) {
          names.push_back(dimension.label);
        }
        twin->receive(steady_now(), std::move(names), message.data);
      });
  }

  void log_changes(rclcpp_lifecycle::LifecycleNode & node, const Parameters & parameters)
  {
    const Names & joints = parameters.joints;
    const auto said = std::make_shared<Names>(joints.size(), "?");
    log_timer_ = node.create_wall_timer(
      std::chrono::seconds(1), [twin = corrector, logger = node.get_logger(), joints, said] {
        for (std::size_t i = 0; i < joints.size(); ++i) {
          const std::string reason = twin->withheld(steady_now(), i);
          if (std::exchange(said->at(i), reason) != reason) {
            const char * state = reason.empty() ? "gets its correction" : "gets no correction: ";
            RCLCPP_INFO(logger, "%s %s%s", joints[i].c_str(), state, reason.c_str());
          }
        }
      });
  }

  void publish_reference(rclcpp_lifecycle::LifecycleNode & node, const Parameters & parameters)
  {
    JointState blank;
    blank.name = parameters.joints;
    blank.position.resize(blank.name.size());
    blank.velocity = blank.effort = blank.position;
    reference = std::make_shared<twin_node::Mailbox<JointState>>(blank);
    const auto publisher =
      rclcpp::create_publisher<JointState>(node, parameters.reference_topic, rclcpp::QoS(10));
    reference_timer_ = node.create_wall_timer(
      std::chrono::duration<double>(1 / parameters.reference_rate), [box = reference, publisher] {
        if (box->fetch()) {
          publisher->publish(box->latest());
        }
      });
  }

  rclcpp::SubscriptionBase::SharedPtr models_;
  rclcpp::TimerBase::SharedPtr log_timer_, reference_timer_;
};

}  // namespace twin_controller

#endif  // TWIN_CONTROLLER__TOPICS_HPP_
