// Evaluates a model's position offsets. They are a function of the reference alone, so they close
// no loop: the measured state only casts doubt.

#ifndef TWIN_NODE__COMPENSATION__OFFSETTER_HPP_
#define TWIN_NODE__COMPENSATION__OFFSETTER_HPP_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "twin_node/compensation/envelope.hpp"
#include "twin_node/compensation/lost_motion.hpp"
#include "twin_node/compensation/plausibility.hpp"
#include "twin_node/compensation/prepared.hpp"
#include "twin_node/compensation/setpoint.hpp"

namespace twin_node::compensation
{

/// One joint's offset, and its memory of the reference.
class Offset : public Envelope
{
public:
  /// The gain on the part that is for friction.
  double trust = 0.0;

  void load(const OffsetRecord & record, double rest_speed) noexcept
  {
    record_ = &record;
    bound(record.limit, record.slew);
    reach_ = kAstray * rest_speed;
    following_.still = kReferenceDeadBand * rest_speed;
  }

  /// Returns any doubt about the reference.
  Doubt observe(double time, double dt, const Sample & sample) noexcept
  {
    const bool located = known(sample.position);
    silence_ += dt;
    if (!known(sample.reference_position)) {
      if (silence_ < kStale) {
        return distant_;
      }
      reference_ = {};
      place_ = located ? sample.position : place_;
      trust = 0.0;
      return "its reference's position is missing";
    }
    setpoint_ = place_ = sample.reference_position;
    reference_.update(silence_ < kStale ? silence_ : dt, setpoint_, sample.reference_velocity);
    silence_ = 0.0;
    distant_ = nullptr;
    if (!located) {
      return nullptr;
    }
    const bool follows = following_.update(time, sample.position, reference_.velocity);
    trust = follows ? std::min(trust + dt / kFade, 1.0) : 0.0;
    const double apart = std::abs(wrapped(setpoint_ - sample.position));
    const bool near = apart < reach_ + kLag * std::abs(reference_.velocity);
    distant_ = near ? nullptr : "it is far from its reference";
    return distant_;
  }

  /// How its links are taken to move.
  Motion motion() const noexcept {return {place_, reference_.velocity, reference_.acceleration};}

  /// How far friction holds its motor back at that motor's velocity, less what the servo's
  /// integrator has taken over.
  double dragged(double velocity, double dt) noexcept
  {
    const double behind = std::abs(velocity) > following_.still ? record_->friction(velocity) : 0.0;
    const double washout = record_->washout;
    const double left = washout > 0 ? (behind - absorbed_) / (1 + washout * dt) : behind;
    absorbed_ = behind - left;
    return trust * left;
  }

  /// Also where the setpoint will be in a moment. This overrides the slew rate.
  void keep_within_limits() noexcept
  {
    if (output != 0) {
      const double ahead = kStale * reference_.velocity;
      const double below = record_->lower - setpoint_ - std::min(ahead, 0.0);
      const double above = record_->upper - setpoint_ - std::max(ahead, 0.0);
      output = std::clamp(output, below < 0 ? below : 0.0, above > 0 ? above : 0.0);
    }
  }

private:
  /// Seconds at the rest speed: how far a joint may be from its setpoint, beyond its lag.
  static constexpr double kAstray = 10.0;
  /// Seconds by which a soft servo may be behind.
  static constexpr double kLag = 0.2;

  const OffsetRecord * record_ = nullptr;
  SetpointFilter reference_;
  TravelCheck following_{false};
  double reach_ = 0.0, setpoint_ = kNaN, place_ = kNaN, absorbed_ = 0.0;
  double silence_ = kStale;  // Seconds without a setpoint.
  Doubt distant_ = nullptr;
};

/// Only the constructor allocates.
class Offsetter
{
public:
  std::vector<Offset> joints;

  explicit Offsetter(std::size_t count)
  : joints(count), lost_(count), motion_(count), dragged_(count) {}

  void load(PreparedModel & model) noexcept
  {
    model_ = &model;
    for (std::size_t j = 0; j < joints.size(); ++j) {
      joints[j].load(model.offset[j], model.effort[j].rest_speed);
    }
  }

  /// Each joint's `doubt` must have been set to any fault in its signals.
  void step(double time, double dt, double ceiling, const std::vector<Sample> & samples) noexcept
  {
    for (std::size_t j = 0; j < joints.size(); ++j) {
      joints[j].cast(joints[j].observe(time, dt, samples[j]));
    }
    gather_motion();
    for (const Group & group : model_->groups) {
      share_doubt(group);
    }
    const std::vector<double> & lost = lost_.at(*model_, motion_);
    for (std::size_t m = 0; m < joints.size(); ++m) {
      const auto velocity = [&](auto j) {return motion_[j].velocity;};
      dragged_[m] = joints[m].dragged(model_->motor_motion.times(m, velocity), dt);
    }
    for (std::size_t j = 0; j < joints.size(); ++j) {
      Offset & joint = joints[j];
      joint.wanted = lost[j] + model_->joint_motion.times(j, [&](auto m) {return dragged_[m];});
      joint.cast(std::isfinite(joint.wanted) ? nullptr : "its load cannot be computed");
      joint.respond(dt, ceiling);
      joint.keep_within_limits();
    }
  }

private:
  /// A link that is nowhere, or moves as none can, leaves every load unknown.
  void gather_motion() noexcept
  {
    bool lacking = false;
    for (std::size_t j = 0; j < joints.size(); ++j) {
      const Motion own = joints[j].motion();
      const bool whole = known(own.position) && known(own.velocity) && known(own.acceleration);
      motion_[j] = whole ? own : Motion{};
      lacking = lacking || (!whole && model_->linked[j]);
    }
    for (std::size_t j = 0; lacking && j < joints.size(); ++j) {
      joints[j].cast(model_->linked[j] ? "another joint's position is missing" : nullptr);
    }
  }

  void share_doubt(const Group & group) noexcept
  {
    bool doubted = false;
    double trust = 1.0;
    for (const std::size_t j : group) {
      doubted = doubted || joints[j].doubt;
      trust = std::min(trust, joints[j].trust);
    }
    for (const std::size_t j : group) {
      joints[j].trust = trust;
      joints[j].cast(doubted ? "a joint that it is coupled to is in doubt" : nullptr);
    }
  }

  PreparedModel * model_ = nullptr;
  LostMotion lost_;
  std::vector<Motion> motion_;
  std::vector<double> dragged_;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__OFFSETTER_HPP_
