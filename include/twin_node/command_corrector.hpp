// Adds the twin's torque or offset to commands, inside the control cycle. C++17, no dependencies.
//
//   twin_node::CommandCorrector twin({Kind::kOffset, {"shoulder", "elbow"}, {0.005, 0.005}});
//   twin.receive(now, names, message.data);           // for each message on twin/model
//   twin.update(now, stamp, samples);                 // in each cycle, and then
//   command[i] = twin.corrected(i, command[i]);
//
// Without a fresh, valid model, every command comes back bit for bit. See docs/corrections.md.

#ifndef TWIN_NODE__COMMAND_CORRECTOR_HPP_
#define TWIN_NODE__COMMAND_CORRECTOR_HPP_

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "twin_node/compensation/corrector.hpp"
#include "twin_node/compensation/decode.hpp"
#include "twin_node/compensation/selection.hpp"
#include "twin_node/mailbox.hpp"

namespace twin_node
{

using compensation::Kind;
using compensation::Sample;
using compensation::Scope;

/// One thread may call `receive` and `withheld`, while the control cycle calls the rest. Those
/// neither allocate, free, lock nor wait. `now` is in seconds, from one steady clock.
class CommandCorrector
{
public:
  /// Throws std::invalid_argument for a joint that is named twice, or a limit that is not one.
  explicit CommandCorrector(Scope scope)
  : scope_(std::move(scope)),
    doubts_(scope_.limits.size()),
    withheld_(scope_.limits.size(), "no model has come from the twin"),
    corrector_(scope_.joints.size())
  {
    const auto & [kind, joints, limits] = scope_;
    if (limits.size() > joints.size()) {
      throw std::invalid_argument("there are more limits than joints");
    }
    for (std::size_t i = 0; i < joints.size(); ++i) {
      if (compensation::Selection::place(joints, joints[i]) != i) {
        throw std::invalid_argument("`" + joints[i] + "` is named twice");
      }
      if (i < limits.size() && !(std::isfinite(limits[i]) && limits[i] >= 0)) {
        throw std::invalid_argument(
                "the limit of `" + joints[i] + "` must be finite and not negative");
      }
    }
    restart();
  }

  /// Take a model of the joints with these `names`, which arrived at `now`. One that is empty or
  /// malformed takes the corrections to zero.
  void receive(double now, std::vector<std::string> names, const std::vector<std::uint8_t> & data)
  {
    if (data.empty()) {
      return withdraw("the twin's corrections are switched off");
    }
    try {
      compensation::Selection selection(
        compensation::decode(data.data(), data.size()), std::move(names), scope_);
      mailbox_.draft() = {
        std::make_unique<compensation::PreparedModel>(std::move(selection.model)), now};
      withheld_ = std::move(selection.withheld);
    } catch (const std::invalid_argument & error) {
      return withdraw(error.what());
    }
    mailbox_.post();
    arrival_ = now;
    enabled_ = true;
  }

  /// Why a driven joint gets no correction at present; empty if it does.
  std::string withheld(double now, std::size_t joint) const
  {
    if (scope_.limits[joint] == 0) {
      return "its limit in this controller is zero";
    }
    if (enabled_ && now - arrival_ > compensation::kFresh + compensation::kFade) {
      return "the twin has stopped sending models";
    }
    const compensation::Doubt doubt = doubts_[joint].load(std::memory_order_relaxed);
    return withheld_[joint].empty() && doubt ? doubt : withheld_[joint];
  }

  /// Begin again from no correction, as when the controller is activated.
  void restart() noexcept
  {
    corrector_.reset();
    for (auto & doubt : doubts_) {
      doubt.store("nothing is commanding it", std::memory_order_relaxed);
    }
  }

  /// Take this cycle's `samples`, one for each joint of the scope, and the time on their clock.
  void update(double now, double stamp, const std::vector<Sample> & samples) noexcept
  {
    const bool enabled = enabled_;  // Read first, or it could enable the model before the newest.
    if (mailbox_.fetch() || (!corrector_.loaded() && mailbox_.latest().model)) {
      corrector_.load(*mailbox_.latest().model, mailbox_.latest().arrival);
    }
    corrector_.step(now, stamp, samples, enabled);
    for (std::size_t i = 0; i < doubts_.size(); ++i) {
      doubts_[i].store(envelope(i).doubt, std::memory_order_relaxed);
    }
  }

  /// A driven joint's command, with the last update's correction.
  double corrected(std::size_t joint, double command) const noexcept
  {
    const double correction = envelope(joint).output;
    return correction != 0 && std::isfinite(command) ? command + correction : command;
  }

private:
  struct Delivery
  {
    std::unique_ptr<compensation::PreparedModel> model;
    double arrival = 0.0;
  };

  const compensation::Envelope & envelope(std::size_t joint) const noexcept
  {
    return scope_.kind == Kind::kTorque ? corrector_.torque(joint) : corrector_.offset(joint);
  }

  void withdraw(const std::string & reason)
  {
    enabled_ = false;
    withheld_.assign(withheld_.size(), reason);
  }

  const Scope scope_;

  // Between the threads.
  Mailbox<Delivery> mailbox_;
  std::atomic<bool> enabled_{false};
  std::vector<std::atomic<compensation::Doubt>> doubts_;

  // The receiver's.
  std::vector<std::string> withheld_;
  double arrival_ = 0.0;

  // The cycle's.
  compensation::Corrector corrector_;
};

}  // namespace twin_node

#endif  // TWIN_NODE__COMMAND_CORRECTOR_HPP_
