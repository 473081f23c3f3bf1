// The offset channel's law: by how much each joint falls short of a motion, before any limit.

#ifndef TWIN_NODE__COMPENSATION__LOST_MOTION_HPP_
#define TWIN_NODE__COMPENSATION__LOST_MOTION_HPP_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "twin_node/compensation/prepared.hpp"

namespace twin_node::compensation
{

/// Backlash, wind-up and sag. With τ the torque through a gear, its motor must lead the link by
///
///     backlash/2 · tanh(τ / flank_width) + wind-up(τ)
class LostMotion
{
public:
  explicit LostMotion(std::size_t joints)
  : loads_(joints), twists_(joints), offsets_(joints) {}

  const std::vector<double> & at(PreparedModel & model, const std::vector<Motion> & motion) noexcept
  {
    if (!model.mechanism) {
      std::fill(offsets_.begin(), offsets_.end(), 0.0);
      return offsets_;
    }
    model.mechanism->load(motion, loads_);
    for (std::size_t m = 0; m < twists_.size(); ++m) {
      const OffsetRecord & gear = model.offset[m];
      const double load = model.motor_torque.times(m, [&](auto j) {return loads_[j];});
      const double velocity = model.motor_motion.times(m, [&](auto j) {return motion[j].velocity;});
      const double width = kSignWidth * std::max(model.effort[m].rest_speed, 1 / kLargest);
      twists_[m] = twist(gear, load + gear.output_friction * std::tanh(velocity / width));
    }
    for (std::size_t j = 0; j < offsets_.size(); ++j) {
      offsets_[j] = model.joint_motion.times(j, [&](auto m) {return twists_[m];});
    }
    model.mechanism->cancel_sag(offsets_);
    return offsets_;
  }

private:
  /// Rest speeds over which the friction beyond the gear changes sides.
  static constexpr double kSignWidth = 0.25;

  static double twist(const OffsetRecord & gear, double torque) noexcept
  {
    const double first = std::clamp(torque, -gear.first_knee, gear.first_knee);
    const double second = std::clamp(torque, -gear.second_knee, gear.second_knee);
    return gear.backlash / 2 * std::tanh(torque / gear.flank_width) + gear.lower_zone * first +
           gear.middle_zone * (second - first) + gear.upper_zone * (torque - second);
  }

  std::vector<double> loads_, twists_, offsets_;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__LOST_MOTION_HPP_
