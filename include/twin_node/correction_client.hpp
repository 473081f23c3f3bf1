// The controller's side of a correction, for real-time code. C++17, standard library only.
//
//   twin_node::CorrectionGate gate({{"shoulder", 10.0}, {"elbow", 6.0}});    // on_configure
//   gate.receive(now, stamp, message.name, message.effort);                  // subscription
//   const std::vector<double> & extra = gate.torque(now);                    // update
//
// or, for a robot that takes positions,
//
//   twin_node::OffsetGate gate({{"shoulder", {0.02, 0.3, -3.0, 3.0}}});
//   gate.receive(now, stamp, message.name, message.position);
//   const std::vector<double> & commands = gate.command(now, setpoints);
//
// If the twin stops, a torque fades to zero within 100 ms, and an offset at its rate.
// twin_node/client.py has the same logic in Python. Do not compile this with -ffast-math, which
// removes the checks for NaN.

#ifndef TWIN_NODE__CORRECTION_CLIENT_HPP_
#define TWIN_NODE__CORRECTION_CLIENT_HPP_

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "twin_node/correction_client.hpp must be able to see NaN: add -fno-finite-math-only"
#endif

namespace twin_node
{

/// Orders, clamps and fades corrections.
///
/// One thread may call `receive` while one other calls `torque`. Only the constructor allocates,
/// and neither call locks or waits. Times are in seconds, and `now` is from one steady clock.
class CorrectionGate
{
public:
  /// Each joint, in the caller's order, with the most Nm that it may be given.
  using Limits = std::vector<std::pair<std::string, double>>;

  /// Seconds for which a correction holds in full.
  static constexpr double kHold = 0.05;
  /// Seconds in which it then fades out, or back in.
  static constexpr double kFade = 0.04;
  static constexpr double kNoStamp = std::numeric_limits<double>::quiet_NaN();

  /// Throws std::invalid_argument for a limit that is negative or not finite.
  explicit CorrectionGate(Limits limits)
  : limits_(std::move(limits)),
    newest_(limits_.size()),
    buffers_{newest_, newest_, newest_},
    gains_(limits_.size()),
    torques_(limits_.size())
  {
    for (const auto & [name, limit] : limits_) {
      if (!std::isfinite(limit) || limit < 0) {
        throw std::invalid_argument("the limit of `" + name + "` must be finite and not negative");
      }
    }
  }

  /// Take a message that arrived at `now`. Other joints and non-finite values are ignored.
  template<class Names, class Efforts>
  void receive(double now, double stamp, const Names & names, const Efforts & efforts) noexcept
  {
    const std::size_t count = std::min<std::size_t>(names.size(), efforts.size());
    for (std::size_t given = 0; given < count; ++given) {
      const double effort = efforts[given];
      for (std::size_t i = 0; i < limits_.size(); ++i) {
        const auto & [name, limit] = limits_[i];
        if (name == names[given] && std::isfinite(effort)) {
          newest_[i] = {std::clamp(effort, -limit, limit), now, stamp};
        }
      }
    }
    std::copy(newest_.begin(), newest_.end(), buffers_[writing_].begin());
    writing_ = spare_.exchange(writing_ | kUnread, std::memory_order_acq_rel) & ~kUnread;
  }

  /// The Nm to add to each joint's command at `now`, valid until the next call.
  ///
  /// With the `stamp` of the newest joint state, late answers fade as missing ones do.
  const std::vector<double> & torque(double now, double stamp = kNoStamp) noexcept
  {
    if (spare_.load(std::memory_order_relaxed) & kUnread) {
      reading_ = spare_.exchange(reading_, std::memory_order_acq_rel) & ~kUnread;
    }
    const double rise = now > now_ ? (now - now_) / kFade : 0.0;
    now_ = now;
    for (std::size_t i = 0; i < torques_.size(); ++i) {
      const Answer & answer = buffers_[reading_][i];
      // The other thread's message can be a moment newer than `now`. Much newer means that the
      // clock was set back.
      double age = std::abs(now - answer.arrival);
      if (stamp - answer.stamp > age) {
        age = stamp - answer.stamp;
      }
      const double allowed = age < kHold + kFade ? std::min(1 - (age - kHold) / kFade, 1.0) : 0.0;
      gains_[i] = std::min(gains_[i] + rise, allowed);
      torques_[i] = gains_[i] * answer.effort;
    }
    return torques_;
  }

private:
  struct Answer
  {
    double effort = 0.0;
    double arrival = -std::numeric_limits<double>::infinity();
    double stamp = kNoStamp;
  };

  static_assert(std::atomic<unsigned>::is_always_lock_free);
  static constexpr unsigned kUnread = 4;

  const Limits limits_;
  std::vector<Answer> newest_;

  // A triple buffer: each thread owns one, and trades it for the spare in one atomic exchange.
  std::array<std::vector<Answer>, 3> buffers_;
  unsigned writing_ = 0;
  unsigned reading_ = 1;
  std::atomic<unsigned> spare_{2};

  std::vector<double> gains_;
  std::vector<double> torques_;
  double now_ = kNoStamp;
};

/// What one joint's position command may be given. For a linear joint, read m for rad.
struct OffsetLimits
{
  double offset;  ///< rad
  double rate;  ///< rad/s at which the offset may change, also as it fades.
  double lower = -std::numeric_limits<double>::infinity();  ///< The joint's position limits.
  double upper = std::numeric_limits<double>::infinity();
};

/// A CorrectionGate for position offsets, which then holds them to a rate and to a range.
///
/// The same rules hold for threads, allocation and time.
class OffsetGate
{
public:
  /// Each joint, in the caller's order.
  using Limits = std::vector<std::pair<std::string, OffsetLimits>>;

  /// Throws std::invalid_argument like CorrectionGate, and for a rate or a range that is none.
  explicit OffsetGate(Limits limits)
  : limits_(std::move(limits)),
    gate_(sizes(limits_)),
    offsets_(limits_.size()),
    commands_(limits_.size())
  {
    for (const auto & [name, own] : limits_) {
      if (!(std::isfinite(own.rate) && own.rate > 0 && own.lower <= own.upper)) {
        throw std::invalid_argument("`" + name + "` needs a positive rate, and limits in order");
      }
    }
  }

  /// Take a message's `position`, as CorrectionGate::receive does its `effort`.
  template<class Names, class Offsets>
  void receive(double now, double stamp, const Names & names, const Offsets & offsets) noexcept
  {
    gate_.receive(now, stamp, names, offsets);
  }

  /// The setpoints, one for each joint, with their offsets added; valid until the next call.
  ///
  /// An offset takes no command beyond a position limit, nor further beyond it than it was. A
  /// joint without a setpoint gets NaN.
  template<class Setpoints>
  const std::vector<double> & command(
    double now, const Setpoints & setpoints, double stamp = CorrectionGate::kNoStamp) noexcept
  {
    // A loop that has paused must not make up for it in one step.
    const double dt = now > now_ ? std::min(now - now_, CorrectionGate::kHold) : 0.0;
    now_ = now;
    const std::vector<double> & wanted = gate_.torque(now, stamp);
    const auto given = static_cast<std::size_t>(setpoints.size());
    for (std::size_t i = 0; i < limits_.size(); ++i) {
      const OffsetLimits & own = limits_[i].second;
      const double setpoint = i < given ? setpoints[i] : std::numeric_limits<double>::quiet_NaN();
      const double most = own.rate * dt;
      double & offset = offsets_[i];
      offset = std::isfinite(setpoint) ? std::clamp(wanted[i], offset - most, offset + most) : 0.0;
      commands_[i] = setpoint + offset;
      if (offset > 0 && commands_[i] > own.upper) {
        commands_[i] = std::max(own.upper, setpoint);
        offset = std::max(own.upper - setpoint, 0.0);
      } else if (offset < 0 && commands_[i] < own.lower) {
        commands_[i] = std::min(own.lower, setpoint);
        offset = std::min(own.lower - setpoint, 0.0);
      }
    }
    return commands_;
  }

private:
  static CorrectionGate::Limits sizes(const Limits & limits)
  {
    CorrectionGate::Limits found;
    for (const auto & [name, own] : limits) {
      found.emplace_back(name, own.offset);
    }
    return found;
  }

  const Limits limits_;
  CorrectionGate gate_;
  std::vector<double> offsets_;
  std::vector<double> commands_;
  double now_ = CorrectionGate::kNoStamp;
};

}  // namespace twin_node

#endif  // TWIN_NODE__CORRECTION_CLIENT_HPP_
