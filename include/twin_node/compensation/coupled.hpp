// Motors that share joints are corrected as motors, and their torques then go to those joints.

#ifndef TWIN_NODE__COMPENSATION__COUPLED_HPP_
#define TWIN_NODE__COMPENSATION__COUPLED_HPP_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "twin_node/compensation/axis.hpp"
#include "twin_node/compensation/prepared.hpp"

namespace twin_node::compensation
{

/// Only the constructor allocates.
class CoupledMotors
{
public:
  explicit CoupledMotors(std::size_t joints)
  : coupling_(identity(joints)), motors_(joints), angles_(joints), samples_(joints) {}

  void reset() noexcept
  {
    std::fill(motors_.begin(), motors_.end(), Axis{});
    std::fill(angles_.begin(), angles_.end(), Angles{});
  }

  void load(const PreparedModel & model) noexcept
  {
    model_ = &model;
    if (model.coupling != coupling_) {
      coupling_ = model.coupling;  // Of the same size, so nothing is allocated.
      reset();
    }
    for (std::size_t m = 0; m < model.motors.size(); ++m) {
      motors_[m].load(model.motors[m]);
    }
  }

  /// Set what the coupled `joints` want, and their doubt, after they have observed these samples.
  void drive(
    double time, double dt, double ceiling, const std::vector<Sample> & samples,
    std::vector<Axis> & joints) noexcept
  {
    for (const Group & group : model_->groups) {
      observe(group, time, dt, samples);
      // The fault of one joint may not show in a motor, nor that of one motor in a joint.
      const auto doubted = [&](std::size_t i) {return joints[i].doubt || motors_[i].doubt;};
      const Doubt shared = std::any_of(group.begin(), group.end(), doubted) ?
        "a joint or a motor that it is coupled to is in doubt" : nullptr;
      for (const std::size_t i : group) {
        joints[i].cast(shared);
        motors_[i].cast(shared);
        motors_[i].respond(dt, ceiling);
      }
      // Clipping one joint alone would move torque from a worn motor to a healthy one.
      double share = 1.0;
      for (const std::size_t j : group) {
        Axis & joint = joints[j];
        joint.wanted = model_->joint_torque.times(j, [&](auto m) {return motors_[m].output;});
        if (std::abs(joint.wanted) > joint.limit) {
          share = std::min(share, joint.limit / std::abs(joint.wanted));
        }
      }
      for (const std::size_t j : group) {
        joints[j].wanted *= share;
      }
    }
  }

private:
  struct Angles
  {
    double position = 0.0, setpoint = 0.0;
  };

  /// Within half a turn of the `last`, which it replaces. A joint's turn is not a motor's.
  static double unwrapped(double angle, double & last) noexcept
  {
    return known(angle) ? last = angle + kTurn * std::nearbyint((last - angle) / kTurn) : angle;
  }

  void observe(
    const Group & group, double time, double dt, const std::vector<Sample> & samples) noexcept
  {
    for (const std::size_t j : group) {
      Sample & sample = samples_[j] = samples[j];
      sample.position = unwrapped(sample.position, angles_[j].position);
      sample.reference_position = unwrapped(sample.reference_position, angles_[j].setpoint);
    }
    for (const std::size_t m : group) {
      const auto of = [&](double Sample::* signal) {
          return model_->motor_motion.times(m, [&](auto j) {return samples_[j].*signal;});
        };
      motors_[m].observe(
        time, dt, {of(&Sample::position), of(&Sample::velocity), of(&Sample::reference_position),
          of(&Sample::reference_velocity)});
    }
  }

  const PreparedModel * model_ = nullptr;
  Rows coupling_;  // A copy, since the last model may be gone when the next is loaded.
  std::vector<Axis> motors_;
  std::vector<Angles> angles_;
  std::vector<Sample> samples_;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__COUPLED_HPP_
