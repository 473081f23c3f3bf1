// Cuts the twin's model down to one controller's joints, in that controller's order and limits.

#ifndef TWIN_NODE__COMPENSATION__SELECTION_HPP_
#define TWIN_NODE__COMPENSATION__SELECTION_HPP_

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "twin_node/compensation/decode.hpp"
#include "twin_node/compensation/model.hpp"
#include "twin_node/compensation/transmission.hpp"

namespace twin_node::compensation
{

/// What a controller adds to its commands: one or the other, never both.
enum class Kind { kTorque, kOffset };

/// A controller's joints: first those that it drives, and then those that it only observes.
struct Scope
{
  Kind kind;
  std::vector<std::string> joints;
  std::vector<double> limits;  ///< Of those that it drives.
};

/// A joint keeps its correction only if the controller has all that goes into it.
class Selection
{
public:
  CorrectionModel model;
  /// For each joint, why this model gives it nothing; or empty.
  std::vector<std::string> withheld;

  /// `names` are the `whole` model's joints. Throws std::invalid_argument if they cannot be.
  Selection(const CorrectionModel & whole, std::vector<std::string> names, const Scope & scope)
  : withheld(scope.joints.size()), names_(std::move(names))
  {
    require(names_.size() == whole.effort.size(), "it does not come with a name for each joint");
    for (std::size_t j = 0; j < names_.size(); ++j) {
      require(place(names_, names_[j]) == j, "it names `" + names_[j] + "` twice");
      places_.push_back(place(scope.joints, names_[j]));
    }
    take_records(whole, scope);
    if (!model.offset.empty() && whole.linkage) {
      take_linkage(*whole.linkage);
    }
    take_motors(whole, scope);
    for (std::size_t i = 0; i < scope.limits.size(); ++i) {
      if (scope.kind == Kind::kTorque) {
        tighten(i, model.effort[i].limit, scope.limits[i]);
      } else if (!model.offset.empty()) {
        tighten(i, model.offset[i].limit, scope.limits[i]);
      } else {
        withhold(i, "the twin sends no offsets");
      }
    }
  }

  /// Of `name` among `names`, or none.
  static std::size_t place(const std::vector<std::string> & names, const std::string & name)
  {
    const auto found = std::find(names.begin(), names.end(), name);
    return found == names.end() ? kNone : static_cast<std::size_t>(found - names.begin());
  }

private:
  void withhold(std::size_t joint, const std::string & reason)
  {
    if (joint != kNone && withheld[joint].empty()) {
      withheld[joint] = reason;
    }
  }

  void tighten(std::size_t joint, double & limit, double own)
  {
    if (limit == 0) {
      withhold(joint, "the twin withholds it, or has no limit for it");
    }
    limit = withheld[joint].empty() ? std::min(limit, own) : 0.0;
  }

  void take_records(const CorrectionModel & whole, const Scope & scope)
  {
    model.effort.resize(scope.joints.size());
    if (scope.kind == Kind::kOffset && !whole.offset.empty()) {
      model.offset.resize(scope.joints.size());
    }
    for (std::size_t i = 0; i < scope.joints.size(); ++i) {
      const std::size_t j = place(names_, scope.joints[i]);
      if (j == kNone) {
        withhold(i, "the twin has no joint of that name");
        continue;
      }
      model.effort[i] = whole.effort[j];
      if (!model.offset.empty()) {
        model.offset[i] = whole.offset[j];
      }
    }
  }

  /// The loads in a tree depend on all its joints, and on no other tree on the base.
  void take_linkage(const Linkage & whole)
  {
    const std::size_t count = whole.nodes.size();
    std::vector<std::size_t> roots(count), unseen(count, kNone), kept(count, kNone);
    for (std::size_t i = 0; i < count; ++i) {
      const Node & node = whole.nodes[i];
      roots[i] = node.parent == kNone ? i : roots[node.parent];
      if (node.joint != kNone && places_[node.joint] == kNone) {
        unseen[roots[i]] = node.joint;
      }
    }
    auto & nodes = model.linkage.emplace(Linkage{whole.gravity, {}}).nodes;
    for (std::size_t i = 0; i < count; ++i) {
      Node node = whole.nodes[i];
      node.joint = node.joint == kNone ? kNone : places_[node.joint];
      if (const std::size_t j = unseen[roots[i]]; j != kNone) {
        withhold(node.joint, "its load depends on `" + names_[j] + "`, which is not observed");
      } else {
        node.parent = node.parent == kNone ? kNone : kept[node.parent];
        kept[i] = nodes.size();
        nodes.push_back(node);
      }
    }
  }

  /// To correct only some of a coupled set would put the correction on the wrong motor.
  void take_motors(const CorrectionModel & whole, const Scope & scope)
  {
    model.coupling = identity(scope.joints.size());
    model.motors.resize(scope.joints.size());
    const auto left_out = [&](std::size_t j) {
        const std::size_t i = places_[j];
        return i >= scope.limits.size() || scope.limits[i] == 0 || !withheld[i].empty();
      };
    for (const Group & group : coupled_groups(whole.coupling)) {
      const auto other = std::find_if(group.begin(), group.end(), left_out);
      for (const std::size_t m : group) {
        if (other == group.end()) {
          model.motors[places_[m]] = whole.motors[m];
          for (const std::size_t j : group) {
            model.coupling[places_[m]][places_[j]] = whole.coupling[m][j];
          }
        } else if (m != *other) {
          withhold(places_[m], "it shares a motor with `" + names_[*other] + "`, which gets none");
        }
      }
    }
  }

  std::vector<std::string> names_;
  std::vector<std::size_t> places_;  // Of each of the twin's joints in the scope, or none.
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__SELECTION_HPP_
