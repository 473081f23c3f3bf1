// As much of Featherstone's spatial algebra as the recursive Newton-Euler algorithm needs.

#ifndef TWIN_NODE__COMPENSATION__SPATIAL_HPP_
#define TWIN_NODE__COMPENSATION__SPATIAL_HPP_

#include <cmath>

namespace twin_node::compensation
{

struct Vector
{
  double x = 0.0, y = 0.0, z = 0.0;
};

inline Vector operator+(const Vector & a, const Vector & b)
{
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

inline Vector operator-(const Vector & a, const Vector & b)
{
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

inline Vector operator*(double k, const Vector & a) {return {k * a.x, k * a.y, k * a.z};}
inline double dot(const Vector & a, const Vector & b) {return a.x * b.x + a.y * b.y + a.z * b.z;}

inline Vector cross(const Vector & a, const Vector & b)
{
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// By rows. The default is the identity.
struct Matrix
{
  Vector x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};
};

inline Vector operator*(const Matrix & m, const Vector & a)
{
  return {dot(m.x, a), dot(m.y, a), dot(m.z, a)};
}

/// A row times a matrix, which is also mᵀ·a.
inline Vector operator*(const Vector & a, const Matrix & m)
{
  return a.x * m.x + a.y * m.y + a.z * m.z;
}

inline Matrix operator*(const Matrix & a, const Matrix & b) {return {a.x * b, a.y * b, a.z * b};}

/// Rodrigues' formula, for an axis of unit length.
inline Matrix rotation_about(const Vector & axis, double angle)
{
  const double c = std::cos(angle);
  const Vector s = std::sin(angle) * axis, t = (1 - c) * axis;
  return {
    t.x * axis + Vector{c, -s.z, s.y},
    t.y * axis + Vector{s.z, c, -s.x},
    t.z * axis + Vector{-s.y, s.x, c}};
}

/// A twist, its rate of change, or a wrench, about a frame's origin.
struct Screw
{
  Vector linear, angular;
};

inline Screw operator+(const Screw & a, const Screw & b)
{
  return {a.linear + b.linear, a.angular + b.angular};
}

inline Screw operator*(double k, const Screw & a) {return {k * a.linear, k * a.angular};}

inline double dot(const Screw & a, const Screw & b)
{
  return dot(a.linear, b.linear) + dot(a.angular, b.angular);
}

/// The rate of change of `twist`, which is fixed in a body that has this `velocity`.
inline Screw cross(const Screw & velocity, const Screw & twist)
{
  const auto & [v, w] = velocity;
  return {cross(w, twist.linear) + cross(v, twist.angular), cross(w, twist.angular)};
}

/// The same twist, about `point`.
inline Screw about(const Vector & point, const Screw & twist)
{
  return {twist.linear + cross(twist.angular, point), twist.angular};
}

/// Of a frame, in an outer one.
struct Pose
{
  Matrix rotation;
  Vector translation;

  Pose operator*(const Pose & inner) const
  {
    return {rotation * inner.rotation, translation + rotation * inner.translation};
  }

  Screw twist_inside(const Screw & twist) const
  {
    return {about(translation, twist).linear * rotation, twist.angular * rotation};
  }

  Screw wrench_outside(const Screw & wrench) const
  {
    const Vector force = rotation * wrench.linear;
    return {force, rotation * wrench.angular + cross(translation, force)};
  }
};

/// Of a rigid body, about its frame's origin.
struct Inertia
{
  double mass = 0.0;
  Vector first_moment;
  Matrix rotational{{}, {}, {}};

  Screw operator*(const Screw & twist) const
  {
    return {
      mass * twist.linear + cross(twist.angular, first_moment),
      rotational * twist.angular + cross(first_moment, twist.linear)};
  }

  /// The Newton-Euler equation: I·a + v ×* I·v.
  Screw wrench(const Screw & velocity, const Screw & acceleration) const
  {
    const auto & [v, w] = velocity;
    const auto [linear, angular] = *this * velocity;
    return *this * acceleration + Screw{cross(w, linear), cross(w, angular) + cross(v, linear)};
  }
};

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__SPATIAL_HPP_
