// The feedforward torque of one joint or coupled motor, and the checks of its signals.

#ifndef TWIN_NODE__COMPENSATION__AXIS_HPP_
#define TWIN_NODE__COMPENSATION__AXIS_HPP_

#include <algorithm>
#include <cmath>

#include "twin_node/compensation/envelope.hpp"
#include "twin_node/compensation/model.hpp"
#include "twin_node/compensation/plausibility.hpp"

namespace twin_node::compensation
{

class Axis : public Envelope
{
public:
  void load(const EffortRecord & record) noexcept
  {
    record_ = &record;
    bound(record.limit, record.slew);
    measured_.still = kDeadBand * record.rest_speed;
    reference_.still = following_.still = kReferenceDeadBand * record.rest_speed;
    measured_.slack = reference_.slack = kSlack * record.rest_speed;
  }

  /// Set `wanted`, the torque before the envelope, and any `doubt` about its evidence.
  void observe(double time, double dt, const Sample & sample) noexcept
  {
    const auto & [position, velocity, setpoint, reference] = sample;
    silence_ += dt;
    if (!known(position)) {
      doubt = silence_ >= kStale ? "its position is missing" : doubt;
      return;
    }
    measure(position, velocity);

    doubt = nullptr;
    // A velocity that is too slow to be checked is no evidence.
    if (known(reference)) {
      if (!following_.update(time, position, reference)) {
        doubt = kNotFollowing;
      }
      if (known(setpoint) && !reference_.update(time, setpoint, reference)) {
        doubt = "its reference's position does not bear out the reference's velocity";
      }
      const double brake = record_->take_up > 0 ? braking(setpoint, reference) : 0.0;
      const bool moving = std::abs(reference) > reference_.still;
      wanted = moving ? record_->at_reference(reference) - brake : 0.0;
    } else {
      heading_ = 0.0;
      wanted = std::abs(velocity_) > measured_.still ? record_->at_measured(velocity_) : 0.0;
    }
    if (!measured_.update(time, position, velocity_)) {
      doubt = "its position does not bear out its velocity";
    }
  }

  /// The doubt, if it is about the signals rather than about how the joint follows.
  Doubt fault() const noexcept {return doubt == kNotFollowing ? nullptr : doubt;}

private:
  static constexpr char kNotFollowing[] = "its position does not follow its reference";
  /// Rest speeds under which a measured velocity is taken for noise.
  static constexpr double kDeadBand = 0.25;
  /// Seconds at the rest speed: the travel that an encoder's rounding can hide.
  static constexpr double kSlack = 0.25;
  /// Seconds over which measured velocity is averaged: less noise, for little more delay.
  static constexpr double kSmoothing = 0.004;
  /// Rest speeds in the other direction at which a reference has reversed.
  static constexpr double kTurned = 0.25;

  void measure(double position, double velocity) noexcept
  {
    if (!known(velocity) && silence_ > 0) {
      velocity = wrapped(position - position_) / silence_;
    }
    if (known(velocity)) {
      velocity_ = velocity + (velocity_ - velocity) / (1 + silence_ / kSmoothing);
    }
    position_ = position;
    silence_ = 0.0;
  }

  /// After a reversal, the torque that holds the motor back across the backlash.
  double braking(double setpoint, double reference) noexcept
  {
    if (reference * heading_ <= 0 && std::abs(reference) > kTurned * record_->rest_speed) {
      turning_point_ = heading_ != 0 ? setpoint : kNaN;
      heading_ = reference > 0 ? 1.0 : -1.0;
    }
    const double travel = std::abs(setpoint - turning_point_);
    if (!(travel < record_->take_up)) {
      turning_point_ = kNaN;
      return 0.0;
    }
    const double size = std::min(record_->brake * reference * reference, record_->brake_limit);
    const double shape = std::sin(kPi * travel / record_->take_up);
    return heading_ * size * shape * shape;
  }

  const EffortRecord * record_ = nullptr;
  TravelCheck measured_{true}, reference_{true}, following_{false};
  double position_ = kNaN, velocity_ = 0.0, silence_ = kInfinity;
  double turning_point_ = kNaN, heading_ = 0.0;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__AXIS_HPP_
