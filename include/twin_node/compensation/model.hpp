// The correction model as plain values. docs/corrections.md says what each one means.

#ifndef TWIN_NODE__COMPENSATION__MODEL_HPP_
#define TWIN_NODE__COMPENSATION__MODEL_HPP_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "twin_node/compensation/signals.hpp"
#include "twin_node/compensation/spatial.hpp"
#include "twin_node/compensation/transmission.hpp"

namespace twin_node::compensation
{

/// Linear between its knots, and constant beyond its ends.
struct Table
{
  std::vector<double> knots{0.0};
  std::vector<double> values{0.0};

  double operator()(double x) const noexcept
  {
    const auto above = std::upper_bound(knots.begin(), knots.end(), x);
    if (above == knots.begin() || above == knots.end()) {
      return above == knots.begin() ? values.front() : values.back();
    }
    const auto i = static_cast<std::size_t>(above - knots.begin());
    const double slope = (values[i] - values[i - 1]) / (knots[i] - knots[i - 1]);
    return values[i - 1] + slope * (x - knots[i - 1]);
  }
};

/// Of one joint or motor. The default gives no torque.
struct EffortRecord
{
  Table at_reference, at_measured;
  double limit = 0.0, slew = 0.0, rest_speed = 0.0;
  double take_up = 0.0, brake = 0.0, brake_limit = 0.0;
};

/// The four limits are a joint's, and the rest its motor's. The default gives no offset.
struct OffsetRecord
{
  Table friction;
  double limit = 0.0, slew = 0.0, lower = -kLargest, upper = kLargest;
  double backlash = 0.0, flank_width = 1.0, output_friction = 0.0;
  double first_knee = 0.0, second_knee = 0.0;
  double lower_zone = 0.0, middle_zone = 0.0, upper_zone = 0.0;
  double washout = 0.0;
};

/// The parent of a node on the base, and the joint of a spring.
constexpr std::size_t kNone = static_cast<std::size_t>(-1);

/// One degree of freedom: a joint, or a spring that stays at zero. A tool is a rigid spring.
struct Node
{
  std::size_t parent = kNone, joint = kNone;
  bool prismatic = false, tool = false;
  double compliance = 0.0;
  Vector axis;
  Pose placement;
  std::optional<Inertia> inertia;
};

/// A tree on a fixed base, with each node after its parent.
struct Linkage
{
  Vector gravity;
  std::vector<Node> nodes;
};

/// A channel has a record for each joint, or is empty.
struct CorrectionModel
{
  std::vector<EffortRecord> effort;
  Rows coupling;  ///< With `motors`.
  std::vector<EffortRecord> motors;
  std::vector<OffsetRecord> offset;
  std::optional<Linkage> linkage;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__MODEL_HPP_
