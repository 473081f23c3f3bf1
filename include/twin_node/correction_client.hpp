// The controller's side of a correction, for real-time code. C++17, standard library only.
//
//   twin_node::CorrectionGate gate({{"shoulder", 10.0}, {"elbow", 6.0}});    // on_configure
//   gate.receive(now, stamp, message.name, message.effort);                  // subscription
//   const std::vector<double> & extra = gate.torque(now);                    // update
//
// If the twin stops, the correction fades to zero within 100 ms. twin_node/client.py has the same
// logic in Python. Do not compile this with -ffast-math, which removes the checks for NaN.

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

}  // namespace twin_node

#endif  // TWIN_NODE__CORRECTION_CLIENT_HPP_
