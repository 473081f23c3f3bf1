// What one cycle knows of a joint, and which numbers count as known.

#ifndef TWIN_NODE__COMPENSATION__SIGNALS_HPP_
#define TWIN_NODE__COMPENSATION__SIGNALS_HPP_

#include <cmath>
#include <limits>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "twin_node's headers must be able to see NaN: add -fno-finite-math-only"
#endif

namespace twin_node::compensation
{

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kPi = 3.141592653589793;
constexpr double kTurn = 2 * kPi;

/// No length, mass, torque or speed is this large. Refusing more keeps every sum of them finite.
constexpr double kLargest = 1e12;
/// Seconds without a sample after which the motion in between is unknown.
constexpr double kGap = 0.5;

/// NaN is a value that is missing.
struct Sample
{
  double position = kNaN;
  double velocity = kNaN;
  double reference_position = kNaN;  ///< The setpoint, before any offset.
  double reference_velocity = kNaN;
};

struct Motion
{
  double position = 0.0;
  double velocity = 0.0;
  double acceleration = 0.0;
};

inline bool known(double value) noexcept {return std::abs(value) < kLargest;}

/// The shorter way round, since a continuous joint may wrap.
inline double wrapped(double angle) noexcept
{
  return std::abs(angle) < kPi ? angle : std::remainder(angle, kTurn);
}

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__SIGNALS_HPP_
