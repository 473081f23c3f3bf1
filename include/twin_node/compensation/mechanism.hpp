// The loads in a linkage, and the offsets that cancel the sag of its tools.

#ifndef TWIN_NODE__COMPENSATION__MECHANISM_HPP_
#define TWIN_NODE__COMPENSATION__MECHANISM_HPP_

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "twin_node/compensation/model.hpp"
#include "twin_node/compensation/signals.hpp"
#include "twin_node/compensation/spatial.hpp"

namespace twin_node::compensation
{

/// Only the constructor allocates. A joint outside the tree has no load.
class Mechanism
{
public:
  /// `usable` says of each joint whether it may take an offset.
  Mechanism(Linkage linkage, const std::vector<bool> & usable)
  : nodes_(std::move(linkage.nodes)), states_(nodes_.size()), columns_(nodes_.size(), kNone)
  {
    base_.acceleration.linear = -1.0 * linkage.gravity;
    const auto yields = [](const Node & node) {return node.compliance > 0;};
    const bool sags = std::any_of(nodes_.begin(), nodes_.end(), yields);
    for (std::size_t i = 0; sags && i < nodes_.size(); ++i) {
      if (nodes_[i].tool) {
        tools_.push_back(i);
      }
      if (nodes_[i].joint != kNone && usable[nodes_[i].joint]) {
        columns_[i] = movers_.size();
        movers_.push_back(nodes_[i].joint);
      }
    }
    levers_.resize(movers_.size());
    normal_.resize(movers_.size(), std::vector<double>(movers_.size() + 1));
  }

  /// Each joint's rigid-body torque, by the recursive Newton-Euler algorithm in the base's frame.
  void load(const std::vector<Motion> & motion, std::vector<double> & torques) noexcept
  {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      const Node & node = nodes_[i];
      const State & parent = node.parent == kNone ? base_ : states_[node.parent];
      auto & [pose, screw, velocity, acceleration, wrench] = states_[i];
      pose = parent.pose * node.placement;
      const Vector axis = pose.rotation * node.axis;
      screw = node.prismatic ? Screw{axis, {}} : Screw{cross(pose.translation, axis), axis};
      velocity = parent.velocity;
      acceleration = parent.acceleration;
      if (node.joint != kNone) {
        const Motion & own = motion[node.joint];
        if (node.prismatic) {
          pose.translation = pose.translation + own.position * axis;
        } else {
          pose.rotation = pose.rotation * rotation_about(node.axis, own.position);
        }
        const Screw turning = own.velocity * screw;
        acceleration = acceleration + own.acceleration * screw + cross(velocity, turning);
        velocity = velocity + turning;
      }
      wrench = !node.inertia ? Screw{} : pose.wrench_outside(
        node.inertia->wrench(pose.twist_inside(velocity), pose.twist_inside(acceleration)));
    }

    std::fill(torques.begin(), torques.end(), 0.0);
    for (std::size_t i = nodes_.size(); i-- > 0; ) {
      const Node & node = nodes_[i];
      if (node.joint != kNone) {
        torques[node.joint] = dot(states_[i].screw, states_[i].wrench);
      }
      if (node.parent != kNone) {
        states_[node.parent].wrench = states_[node.parent].wrench + states_[i].wrench;
      }
    }
  }

  /// Add the offsets that take the tools back under the last `load`, by damped least squares:
  /// (JᵀJ + λ²)·x = −Jᵀ·sag.
  void cancel_sag(std::vector<double> & offsets) noexcept
  {
    const std::size_t size = movers_.size();
    for (std::size_t i = 0; i < size; ++i) {
      std::fill(normal_[i].begin(), normal_[i].end(), 0.0);
      normal_[i][i] = kDamping * kDamping;
    }
    for (const std::size_t tool : tools_) {
      const Screw sag = survey(tool);
      for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t j = i; j < size; ++j) {
          normal_[i][j] += dot(levers_[i], levers_[j]);
        }
        normal_[i][size] -= dot(levers_[i], sag);
      }
    }
    solve();
    for (std::size_t i = 0; i < size; ++i) {
      offsets[movers_[i]] += normal_[i][size];
    }
  }

private:
  /// Metres at which a tool's tilt counts as much as its displacement.
  static constexpr double kToolLength = 0.1;
  /// Metres per rad under which a joint is too poor a lever to cancel sag, as near a singularity.
  static constexpr double kDamping = 0.01;

  /// Of a node, in the base's frame. The `wrench` is what it and all beyond it need.
  struct State
  {
    Pose pose;
    Screw screw, velocity, acceleration, wrench;
  };

  /// A tool's sag. It sets `levers_` to that tool's Jacobian.
  Screw survey(std::size_t tool) noexcept
  {
    const auto at_tool = [&origin = states_[tool].pose.translation](const Screw & twist) {
        return Screw{about(origin, twist).linear, kToolLength * twist.angular};
      };
    std::fill(levers_.begin(), levers_.end(), Screw{});
    Screw sag;
    for (std::size_t i = tool; i != kNone; i = nodes_[i].parent) {
      const Screw & screw = states_[i].screw;
      // The load pushes against the torque that holds it.
      sag = sag + -nodes_[i].compliance * dot(screw, states_[i].wrench) * screw;
      if (columns_[i] != kNone) {
        levers_[columns_[i]] = at_tool(screw);
      }
    }
    return at_tool(sag);
  }

  /// Gaussian elimination on the upper triangle, which needs no pivoting in a positive definite
  /// matrix. The last column becomes the solution.
  void solve() noexcept
  {
    const std::size_t size = movers_.size();
    for (std::size_t k = 0; k < size; ++k) {
      for (std::size_t i = k + 1; i < size; ++i) {
        const double factor = normal_[k][i] / normal_[k][k];
        for (std::size_t j = i; j <= size; ++j) {
          normal_[i][j] -= factor * normal_[k][j];
        }
      }
    }
    for (std::size_t i = size; i-- > 0; ) {
      for (std::size_t j = i + 1; j < size; ++j) {
        normal_[i][size] -= normal_[i][j] * normal_[j][size];
      }
      normal_[i][size] /= normal_[i][i];
    }
  }

  std::vector<Node> nodes_;
  State base_;
  std::vector<State> states_;
  std::vector<std::size_t> columns_;  // Of each node in `movers_`, or none.
  std::vector<std::size_t> movers_;  // The joints that cancel sag.
  std::vector<std::size_t> tools_;
  std::vector<Screw> levers_;
  Rows normal_;  // The normal equations, with their right-hand side.
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__MECHANISM_HPP_
