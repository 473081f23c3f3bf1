// The C++ evaluator behind a C interface, for compiled.py. It needs none of Python's headers.

#include <cstdio>
#include <exception>
#include <memory>
#include <string>

#include "twin_node/compensation/corrector.hpp"
#include "twin_node/compensation/decode.hpp"

using namespace twin_node::compensation;

struct Evaluator
{
  explicit Evaluator(std::size_t joints)
  : corrector(joints), samples(joints) {}

  Corrector corrector;
  std::vector<Sample> samples;
  std::unique_ptr<PreparedModel> model;
  char refusal[200] = "";
};

#pragma GCC visibility push(default)
extern "C" {

Evaluator * twin_create(std::size_t joints) noexcept {return new Evaluator(joints);}

void twin_destroy(Evaluator * self) noexcept {delete self;}

/// Returns null, or why it keeps the last model.
const char * twin_receive(
  Evaluator * self, const std::uint8_t * message, std::size_t size, double now) noexcept
try {
  auto model = std::make_unique<PreparedModel>(decode(message, size));
  const std::size_t found = model->effort.size(), joints = self->samples.size();
  require(found == joints, std::to_string(found) + " joints, not " + std::to_string(joints));
  self->corrector.load(*model, now);
  self->model = std::move(model);
  return nullptr;
} catch (const std::exception & error) {
  std::snprintf(self->refusal, sizeof self->refusal, "%s", error.what());
  return self->refusal;
}

/// `table` has a column for each joint. Its first four rows are read as `Sample`s, and the last two
/// are given the torques and the offsets.
void twin_step(Evaluator * self, double now, double stamp, bool enabled, double * table) noexcept
{
  const std::size_t n = self->samples.size();
  for (std::size_t j = 0; j < n; ++j) {
    self->samples[j] = {table[j], table[n + j], table[2 * n + j], table[3 * n + j]};
  }
  self->corrector.step(now, stamp, self->samples, enabled);
  for (std::size_t j = 0; j < n; ++j) {
    table[4 * n + j] = self->corrector.torque(j).output;
    table[5 * n + j] = self->corrector.offset(j).output;
  }
}

/// Null for a joint that is not in doubt, or has no limit.
const char * twin_doubt(const Evaluator * self, std::size_t joint, bool offset) noexcept
{
  const Envelope & own = offset ? self->corrector.offset(joint) : self->corrector.torque(joint);
  return own.limit > 0 ? own.doubt : nullptr;
}

}
#pragma GCC visibility pop
