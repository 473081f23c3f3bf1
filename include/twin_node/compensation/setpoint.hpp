// The velocity and acceleration of a stream of setpoints, using no later one.

#ifndef TWIN_NODE__COMPENSATION__SETPOINT_HPP_
#define TWIN_NODE__COMPENSATION__SETPOINT_HPP_

#include <algorithm>
#include <cmath>

#include "twin_node/compensation/envelope.hpp"
#include "twin_node/compensation/plausibility.hpp"
#include "twin_node/compensation/signals.hpp"

namespace twin_node::compensation
{

/// A setpoint may be held for several cycles. Its slope is then taken from change to change.
class SetpointFilter
{
public:
  double velocity = 0.0;
  double acceleration = 0.0;

  /// `given` is the reference's own velocity, or NaN.
  void update(double dt, double setpoint, double given) noexcept
  {
    held_ += dt;
    const double step = setpoint - setpoint_;
    if (!std::isfinite(step)) {
      take(setpoint);
    } else if (step != 0 && held_ != 0) {
      interval_ = slope_ = 0.0;  // After a dwell, it may be a lone step.
      if (held_ < kLongestHold) {
        interval_ = held_;
        slope_ = wrapped(step) / held_;
      }
      take(setpoint);
    } else if (held_ > kOverdue * interval_) {
      slope_ = 0.0;
    }

    const bool derived = !known(given);
    const double span = dt + std::max(derived ? kDerivedSmoothing : kSmoothing, interval_);
    velocity_ = derived ? velocity_ + (slope_ - velocity_) * dt / span : given;
    if (std::isnan(smooth_)) {
      smooth_ = velocity_;
    }
    const double rate = (velocity_ - smooth_) / span;
    smooth_ += rate * dt;
    acceleration_ += (rate - acceleration_) * dt / span;
    const double steady = derived ? steadiness(dt) : 1.0;
    velocity = steady * velocity_;
    acceleration = steady * acceleration_;
  }

private:
  /// Seconds of each low-pass stage, where the reference brings its velocity: a servo's lag.
  static constexpr double kSmoothing = 0.01;
  /// The same where it does not. Two differences make much of a cycle's jitter.
  static constexpr double kDerivedSmoothing = 0.02;
  /// Of its last interval, after which a setpoint that has not changed has stopped.
  static constexpr double kOverdue = 1.5;
  /// Seconds between two reversals of a derived velocity, under which the setpoints are jitter.
  static constexpr double kDither = 0.25;

  /// 0 while the setpoints jitter, and back to 1 in the time that a correction fades in.
  double steadiness(double dt) noexcept
  {
    unturned_ += dt;
    if (velocity_ * heading_ < 0) {
      steady_ = unturned_ >= kDither ? steady_ : 0.0;
      unturned_ = 0.0;
    }
    heading_ = velocity_ != 0 ? velocity_ : heading_;
    if (unturned_ >= kDither) {
      steady_ = std::min(steady_ + dt / kFade, 1.0);
    }
    return steady_;
  }

  void take(double setpoint) noexcept
  {
    setpoint_ = setpoint;
    held_ = 0.0;
  }

  double setpoint_ = kNaN, smooth_ = kNaN;
  double slope_ = 0.0, interval_ = 0.0, held_ = 0.0;
  double velocity_ = 0.0, acceleration_ = 0.0, heading_ = 0.0;  // Jitter or not.
  double unturned_ = kDither, steady_ = 1.0;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__SETPOINT_HPP_
