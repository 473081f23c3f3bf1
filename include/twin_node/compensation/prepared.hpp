// A model with all the memory and algebra that evaluating it takes, made outside the cycle.

#ifndef TWIN_NODE__COMPENSATION__PREPARED_HPP_
#define TWIN_NODE__COMPENSATION__PREPARED_HPP_

#include <optional>
#include <utility>
#include <vector>

#include "twin_node/compensation/mechanism.hpp"
#include "twin_node/compensation/model.hpp"
#include "twin_node/compensation/transmission.hpp"

namespace twin_node::compensation
{

struct PreparedModel
{
  explicit PreparedModel(CorrectionModel model)
  : has_offsets(!model.offset.empty()),
    effort(std::move(model.effort)),
    motors(std::move(model.motors)),
    offset(std::move(model.offset)),
    coupling(motors.empty() ? identity(effort.size()) : std::move(model.coupling)),
    groups(coupled_groups(coupling)),
    motor_motion(coupling),
    joint_torque(transposed(coupling)),
    // Only offsets need an inverse, so only with them must there be one.
    joint_motion(has_offsets ? inverted(coupling) : identity(effort.size())),
    motor_torque(has_offsets ? inverted(transposed(coupling)) : identity(effort.size())),
    linked(effort.size())
  {
    offset.resize(effort.size());
    if (model.linkage) {
      for (const Node & node : model.linkage->nodes) {
        if (node.joint != kNone) {
          linked[node.joint] = true;
        }
      }
      std::vector<bool> usable;
      for (const OffsetRecord & record : offset) {
        usable.push_back(record.limit > 0);
      }
      mechanism.emplace(std::move(*model.linkage), usable);
    }
  }

  bool has_offsets;
  std::vector<EffortRecord> effort, motors;
  std::vector<OffsetRecord> offset;  ///< For each joint, even without offsets.
  Rows coupling;  ///< D
  std::vector<Group> groups;
  Sparse motor_motion, joint_torque, joint_motion, motor_torque;  ///< D, Dᵀ, D⁻¹, D⁻ᵀ
  std::vector<bool> linked;  ///< Whether each joint is in the mechanism.
  std::optional<Mechanism> mechanism;
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__PREPARED_HPP_
