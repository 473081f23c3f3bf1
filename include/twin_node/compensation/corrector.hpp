// Evaluates a correction model for each cycle, inside the safety envelope: a correction needs
// fresh, consistent evidence, and any doubt takes it to zero.
//
// The headers in this folder do what twin_node/core/compensation does in Python, where the reasons
// are given more fully. A test holds the two to the same numbers.

#ifndef TWIN_NODE__COMPENSATION__CORRECTOR_HPP_
#define TWIN_NODE__COMPENSATION__CORRECTOR_HPP_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "twin_node/compensation/axis.hpp"
#include "twin_node/compensation/coupled.hpp"
#include "twin_node/compensation/offsetter.hpp"
#include "twin_node/compensation/prepared.hpp"

namespace twin_node::compensation
{

/// Seconds for which a model holds in full. The twin sends several in that time.
constexpr double kFresh = 2.0;

/// Stamps measure each step. Where they jump or stand still, the caller's clock does.
class StepClock
{
public:
  double time = 0.0;  ///< The sum of the steps, which neither jumps nor goes back.
  bool live = true;  ///< Whether the stamps are still advancing.

  /// The seconds since the last call.
  double tick(double now, double stamp) noexcept
  {
    const double waited = now > now_ ? std::min(now - now_, kGap) : 0.0, step = stamp - stamp_;
    now_ = now;
    double dt;
    if (std::isfinite(stamp) && !(-kGap <= step && step <= 0)) {
      // The time for which they stood still has been counted already.
      dt = 0 < step && step <= kGap && live ? step : waited;
      stamp_ = stamp;
      advanced_ = now;
      live = true;
    } else {
      live = now - advanced_ < kStale;
      dt = live ? 0.0 : waited;
    }
    time += dt;
    return dt;
  }

private:
  double now_ = kNaN, stamp_ = -kInfinity, advanced_ = -kInfinity;
};

/// Only the constructor allocates. `now` is the caller's steady clock, in seconds.
class Corrector
{
public:
  explicit Corrector(std::size_t joints)
  : joints_(joints), motors_(joints), offsetter_(joints) {}

  /// Forget the model and the past. Corrections are zero until the next `load`.
  void reset() noexcept
  {
    std::fill(joints_.begin(), joints_.end(), Axis{});
    std::fill(offsetter_.joints.begin(), offsetter_.joints.end(), Offset{});
    motors_.reset();
    clock_ = {};
    loaded_ = offsetting_ = false;
  }

  /// The model must be for as many joints, and last until the next `load` or `reset`.
  void load(PreparedModel & model, double now) noexcept
  {
    for (std::size_t j = 0; j < joints_.size(); ++j) {
      joints_[j].load(model.effort[j]);
    }
    motors_.load(model);
    offsetter_.load(model);
    offsetting_ = offsetting_ || model.has_offsets;
    loaded_ = true;
    arrival_ = now;
  }

  /// Take a sample of each joint. Unless `enabled`, corrections go to zero at their slew rates.
  void step(double now, double stamp, const std::vector<Sample> & samples, bool enabled) noexcept
  {
    if (!loaded_) {
      return;
    }
    const double dt = clock_.tick(now, stamp), left = 1 + (kFresh - (now - arrival_)) / kFade;
    const double ceiling = left > 0 && clock_.live && enabled ? std::min(left, 1.0) : 0.0;
    for (std::size_t j = 0; j < joints_.size(); ++j) {
      joints_[j].observe(clock_.time, dt, samples[j]);
      offsetter_.joints[j].doubt = joints_[j].fault();
    }
    if (offsetting_) {
      offsetter_.step(clock_.time, dt, ceiling, samples);
    }
    motors_.drive(clock_.time, dt, ceiling > 0 ? 1.0 : 0.0, samples, joints_);
    for (Axis & joint : joints_) {
      joint.respond(dt, ceiling);
    }
  }

  bool loaded() const noexcept {return loaded_;}
  const Envelope & torque(std::size_t joint) const noexcept {return joints_[joint];}
  const Envelope & offset(std::size_t joint) const noexcept {return offsetter_.joints[joint];}

private:
  std::vector<Axis> joints_;
  CoupledMotors motors_;
  Offsetter offsetter_;
  StepClock clock_;
  bool loaded_ = false, offsetting_ = false;
  double arrival_ = -kInfinity;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__CORRECTOR_HPP_
