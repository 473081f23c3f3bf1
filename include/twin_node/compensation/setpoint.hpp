// The velocity and acceleration of a stream of setpoints, using no later one.

#ifndef TWIN_NODE__COMPENSATION__SETPOINT_HPP_
#define TWIN_NODE__COMPENSATION__SETPOINT_HPP_

#include <algorithm>
#include <cmath>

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
      interval_ = std::min(held_, kLongestHold);
      slope_ = wrapped(step) / interval_;
      take(setpoint);
    } else if (held_ > kOverdue * interval_) {
      slope_ = 0.0;
    }

    const bool derived = !known(given);
    const double span = dt + std::max(derived ? kDerivedSmoothing : kSmoothing, interval_);
    velocity = derived ? velocity + (slope_ - velocity) * dt / span : given;
    if (std::isnan(smooth_)) {
      smooth_ = velocity;
    }
    const double rate = (velocity - smooth_) / span;
    smooth_ += rate * dt;
    acceleration += (rate - acceleration) * dt / span;
  }

private:
  /// Seconds of each low-pass stage, where the reference brings its velocity: a servo's lag.
  static constexpr double kSmoothing = 0.01;
  /// The same where it does not. Two differences make much of a cycle's jitter.
  static constexpr double kDerivedSmoothing = 0.02;
  /// Of its last interval, after which a setpoint that has not changed has stopped.
  static constexpr double kOverdue = 1.5;

  void take(double setpoint) noexcept
  {
    setpoint_ = setpoint;
    held_ = 0.0;
  }

  double setpoint_ = kNaN, smooth_ = kNaN;
  double slope_ = 0.0, interval_ = 0.0, held_ = 0.0;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__SETPOINT_HPP_
