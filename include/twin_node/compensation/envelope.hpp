// The safety envelope that every correction passes last, torque and offset alike.

#ifndef TWIN_NODE__COMPENSATION__ENVELOPE_HPP_
#define TWIN_NODE__COMPENSATION__ENVELOPE_HPP_

#include <algorithm>

namespace twin_node::compensation
{

/// Seconds over which corrections come in, and go out once the model is no longer fresh.
constexpr double kFade = 1.0;

/// Why a correction is withheld, as a string literal; null if it is not.
using Doubt = const char *;

/// One gain, which any `doubt` zeroes and only time raises; a limit; and a slew rate.
struct Envelope
{
  double limit = 0.0;
  double slew = 0.0;
  double wanted = 0.0;
  double output = 0.0;
  double gain = 0.0;
  Doubt doubt = nullptr;

  /// A model that gives a joint nothing has no slew rate for it, so it goes out at the last one.
  void bound(double new_limit, double new_slew) noexcept
  {
    limit = new_limit;
    slew = new_slew > 0 ? new_slew : slew;
  }

  /// The first doubt stands.
  void cast(Doubt further) noexcept {doubt = doubt ? doubt : further;}

  /// What it lets through of `wanted`, at a gain of at most `ceiling`.
  double respond(double dt, double ceiling) noexcept
  {
    gain = std::min(limit > 0 && !doubt ? gain + dt / kFade : 0.0, ceiling);
    const double target = gain > 0 ? gain * std::clamp(wanted, -limit, limit) : 0.0;
    return output = std::clamp(target, output - slew * dt, output + slew * dt);
  }
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__ENVELOPE_HPP_
