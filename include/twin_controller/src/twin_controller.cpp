// A chainable controller that passes each reference on to the hardware, with the twin's correction.
// twin_node::CommandCorrector does the work.

#include <cmath>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "controller_interface/chainable_controller_interface.hpp"
#include "parameters.hpp"
#include "pluginlib/class_list_macros.hpp"
#include "topics.hpp"
#include "twin_node/command_corrector.hpp"
#include "versions.hpp"

namespace twin_controller
{

using controller_interface::InterfaceConfiguration;
using controller_interface::return_type;
using twin_node::compensation::kNaN;

/// Interfaces are in rows of one kind, with a column for each joint. The references begin with the
/// same rows as the commands. Position and velocity follow as hints, where they are not commands.
class TwinController : public controller_interface::ChainableControllerInterface
{
public:
  CallbackReturn on_init() override {return CallbackReturn::SUCCESS;}

  CallbackReturn on_configure(const rclcpp_lifecycle::State &) override
  {
    try {
      parameters_ = Parameters(*get_node());
      topics_ = std::make_unique<Topics>(*get_node(), parameters_);
    } catch (const std::exception & error) {
      RCLCPP_ERROR(get_node()->get_logger(), "%s", error.what());
      return CallbackReturn::FAILURE;
    }
    rows_ = parameters_.command_interfaces;
    for (const char * hint : {"position", "velocity"}) {
      if (place(rows_, hint) == rows_.size()) {
        rows_.push_back(hint);
      }
    }
    position_ = place(rows_, "position") * joints();
    velocity_ = place(rows_, "velocity") * joints();
    effort_ = place(rows_, "effort") * joints();
    corrected_ = place(rows_, parameters_.corrected_interface) * joints();
    references_.clear();
    const std::string owner = get_node()->get_node_base_interface()->get_fully_qualified_name();
    for (const std::string & name : interfaces(parameters_.joints, rows_).names) {
      references_.push_back({lasting_storage(owner + "/" + name)});
    }
    reference_interfaces_.resize(references_.size());  // ros2_control checks only its size.
    clear_references();
    samples_.assign(parameters_.scope.joints.size(), {});
    return CallbackReturn::SUCCESS;
  }

  CallbackReturn on_cleanup(const rclcpp_lifecycle::State &) override
  {
    topics_.reset();
    return CallbackReturn::SUCCESS;
  }

  InterfaceConfiguration command_interface_configuration() const override
  {
    return interfaces(parameters_.joints, parameters_.command_interfaces);
  }

  InterfaceConfiguration state_interface_configuration() const override
  {
    return interfaces(parameters_.scope.joints, parameters_.state_interfaces);
  }

  /// The controller in front finds what it would have found on the hardware, and until it writes,
  /// the hardware keeps what it has.
  CallbackReturn on_activate(const rclcpp_lifecycle::State &) override
  {
    clear_references();
    for (std::size_t i = 0; i < command_interfaces_.size(); ++i) {
      *references_[i].given = read(command_interfaces_[i]);
    }
    topics_->corrector->restart();
    return CallbackReturn::SUCCESS;
  }

  /// Hardware holds its last command, which must have no torque of ours in it. An offset stays,
  /// since to take it out would be a step.
  CallbackReturn on_deactivate(const rclcpp_lifecycle::State &) override
  {
    if (is_in_chained_mode()) {
      if (parameters_.scope.kind == twin_node::Kind::kTorque) {
        topics_->corrector->restart();
      }
      halt();
      write_commands();
    }
    // The next controller in front may be activated before this one, and start from what it finds.
    clear_references();
    topics_->corrector->restart();
    return CallbackReturn::SUCCESS;
  }

protected:
  std::vector<hardware_interface::CommandInterface> on_export_reference_interfaces() override
  {
    std::vector<hardware_interface::CommandInterface> exported;
    for (const std::string & name : interfaces(parameters_.joints, rows_).names) {
      exported.emplace_back(get_node()->get_name(), name, references_[exported.size()].given);
    }
    return exported;
  }

  /// With no controller in front there is no reference, and nothing is written.
  return_type update_reference_from_subscribers(TWIN_CONTROLLER_CYCLE_ARGUMENTS) override
  {
    return return_type::OK;
  }

  return_type update_and_write_commands(
    const rclcpp::Time & time, const rclcpp::Duration &) override
  {
    if (is_in_chained_mode()) {
      take_references(time.seconds());
      take_samples();
      topics_->corrector->update(steady_now(), time.seconds(), samples_);
      write_commands();
      post_reference(time);
    }
    return return_type::OK;
  }

private:
  struct Reference
  {
    double * given;  // What the controller in front writes to.
    double value = kNaN, stamp = kNaN;  // As it was last taken.
  };

  static InterfaceConfiguration interfaces(const Names & joints, const Names & rows)
  {
    InterfaceConfiguration all{controller_interface::interface_configuration_type::INDIVIDUAL, {}};
    for (const std::string & row : rows) {
      for (const std::string & joint : joints) {
        all.names.push_back(joint + "/" + row);
      }
    }
    return all;
  }

  std::size_t joints() const {return parameters_.joints.size();}
  bool is_command(std::size_t reference) const {return reference < command_interfaces_.size();}

  void clear_references()
  {
    for (Reference & reference : references_) {
      *reference.given = reference.value = reference.stamp = kNaN;
    }
  }

  /// A command stands until it is replaced. A hint is used up, and lapses unless it is renewed:
  /// the controller that gave it may have made way for one that gives none.
  void take_references(double stamp)
  {
    for (std::size_t i = 0; i < references_.size(); ++i) {
      Reference & reference = references_[i];
      const bool held = std::abs(stamp - reference.stamp) < twin_node::compensation::kStale;
      if (is_command(i)) {
        reference.value = *reference.given;
      } else if (!std::isnan(*reference.given) || !held) {
        reference.value = std::exchange(*reference.given, kNaN);
        reference.stamp = stamp;
      }
    }
  }

  /// The controller in front may be deactivated after this one, too late to stop the hardware. So
  /// this does what the stock controllers would, with each interface that was in use.
  void halt()
  {
    for (std::size_t i = 0; i < command_interfaces_.size(); ++i) {
      const std::string & row = rows_[i / joints()];
      const bool drives = row == "velocity" || row == "acceleration" || row == "effort";
      if (drives && !std::isnan(*references_[i].given)) {
        *references_[i].given = 0.0;
      }
    }
  }

  void take_samples()
  {
    for (std::size_t j = 0; j < samples_.size(); ++j) {
      samples_[j].position = read(state_interfaces_[j]);
      if (state_interfaces_.size() > samples_.size()) {
        samples_[j].velocity = read(state_interfaces_[samples_.size() + j]);
      }
    }
    for (std::size_t j = 0; j < joints(); ++j) {
      samples_[j].reference_position = references_[position_ + j].value;
      samples_[j].reference_velocity = references_[velocity_ + j].value;
    }
  }

  void write_commands()
  {
    for (std::size_t i = 0; i < command_interfaces_.size(); ++i) {
      const double command = *references_[i].given;
      const bool ours = i >= corrected_ && i < corrected_ + joints();
      write(
        command_interfaces_[i],
        ours ? topics_->corrector->corrected(i - corrected_, command) : command);
    }
  }

  void post_reference(const rclcpp::Time & time)
  {
    if (topics_->reference) {
      JointState & message = topics_->reference->draft();
      message.header.stamp = time;
      for (std::size_t j = 0; j < joints(); ++j) {
        message.position[j] = samples_[j].reference_position;
        message.velocity[j] = samples_[j].reference_velocity;
        message.effort[j] = is_command(effort_ + j) ? references_[effort_ + j].value : kNaN;
      }
      topics_->reference->post();
    }
  }

  Parameters parameters_;
  std::unique_ptr<Topics> topics_;
  Names rows_;
  std::size_t position_ = 0, velocity_ = 0, effort_ = 0, corrected_ = 0;  // Where each row begins.
  std::vector<Reference> references_;
  std::vector<twin_node::Sample> samples_;
};

}  // namespace twin_controller

PLUGINLIB_EXPORT_CLASS(
  twin_controller::TwinController, controller_interface::ChainableControllerInterface)
