// The plausibility check: a velocity must be borne out by the travel of a position.

#ifndef TWIN_NODE__COMPENSATION__PLAUSIBILITY_HPP_
#define TWIN_NODE__COMPENSATION__PLAUSIBILITY_HPP_

#include <algorithm>
#include <cmath>

#include "twin_node/compensation/signals.hpp"

namespace twin_node::compensation
{

/// Seconds without a sample of a joint after which it gets no correction.
constexpr double kStale = 0.05;
/// Rest speeds under which a reference has stopped. One that is filtered never reaches zero.
constexpr double kReferenceDeadBand = 0.01;
/// Seconds for which a bridge may repeat a position, if it did so before: a 5 Hz driver's cycle.
constexpr double kLongestHold = 0.2;

/// Whether one velocity is plausible, which it is until it has claimed something.
///
/// With `paired`, the position comes from the same source, and the two must agree in size.
/// Otherwise it is that of a joint which follows the velocity, and may stick and then catch up.
class TravelCheck
{
public:
  double still = 0.0;  ///< The speed that claims nothing.
  double slack = 0.0;  ///< The travel that rounding can hide.

  explicit TravelCheck(bool paired) noexcept
  : paired_(paired) {}

  /// Take a sample of finite values, on a clock that never goes back. True while plausible.
  bool update(double time, double position, double velocity) noexcept
  {
    const double dt = time - time_, mean = (velocity + velocity_) / 2;
    if (position != position_) {
      hold_ = time - changed_;
      changed_ = time;
    }
    time_ = time;
    position_ = position;
    velocity_ = velocity;
    if (dt >= kGap) {
      restart();
      return plausible_;
    }

    claimed_ += mean * dt;
    reach_ = std::max(reach_, std::abs(claimed_));
    if (std::abs(velocity) <= still) {
      // Noise goes nowhere, and is forgotten. A short move is not, or a series would pass.
      if (reach_ <= still * (time - since_)) {
        restart();
      }
      return plausible_;
    }

    waited_ += dt;
    const double travel = wrapped(position - origin_);
    const double ratio = claimed_ != 0 ? travel / claimed_ : 0.0;
    if (ratio >= 1 / kRatio && (ratio <= kRatio || !paired_)) {
      confirmed_ += waited_;
      plausible_ = plausible_ || confirmed_ > kTimeout;
      restart();
    } else if (waited_ > kTimeout || (paired_ && std::abs(claimed_ - travel) > excused(dt))) {
      plausible_ = false;
      confirmed_ = 0.0;
      restart();
    }
    return plausible_;
  }

private:
  /// Seconds of claimed motion that may go unconfirmed. A joint breaks away sooner.
  static constexpr double kTimeout = 0.5;
  /// The factor by which the two travels may differ. Coarse steps make two, a wrong unit six.
  static constexpr double kRatio = 3.0;
  /// Seconds by which a velocity and its position may differ in age, as behind a filter.
  static constexpr double kSkew = 0.05;

  /// The difference in travel that rounding, a held position and a late velocity can make.
  double excused(double dt) const noexcept
  {
    const double speeds = std::abs(velocity_) + std::abs(velocity_ - first_velocity_);
    return slack + (kSkew + std::max(dt, std::min(hold_, kLongestHold))) * speeds;
  }

  void restart() noexcept
  {
    since_ = time_;
    origin_ = position_;
    first_velocity_ = velocity_;
    claimed_ = reach_ = waited_ = 0.0;
  }

  bool paired_;
  bool plausible_ = true;
  double confirmed_ = 0.0;  // Seconds of motion that were borne out since the last doubt.
  // The last sample, when its position was new, and how long the one before had stood.
  double time_ = -kInfinity, position_ = kNaN, velocity_ = 0.0;
  double changed_ = -kInfinity, hold_ = kLongestHold;
  // The sample at which the claim began, the travel claimed since, and its largest size.
  double since_ = -kInfinity, origin_ = kNaN, first_velocity_ = 0.0;
  double claimed_ = 0.0, reach_ = 0.0, waited_ = 0.0;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__PLAUSIBILITY_HPP_
