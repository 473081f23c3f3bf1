// Reads and validates a correction model's bytes, which docs/corrections.md specifies.

#ifndef TWIN_NODE__COMPENSATION__DECODE_HPP_
#define TWIN_NODE__COMPENSATION__DECODE_HPP_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "twin_node/compensation/model.hpp"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the correction model is little-endian"
#endif

namespace twin_node::compensation
{

inline void require(bool holds, const std::string & fault)
{
  if (!holds) {
    throw std::invalid_argument("correction model: " + fault);
  }
}

/// A run of bytes that is consumed from the front, and never read past its end.
class Reader
{
public:
  Reader(const std::uint8_t * data, std::size_t size)
  : data_(data), size_(size) {}

  bool empty() const {return size_ == 0;}
  std::size_t doubles() const {return size_ / sizeof(double);}

  Reader take(std::uint64_t count, std::size_t width = 1)
  {
    require(count <= size_ / width, "it ends in the middle of a channel");
    const Reader part(data_, static_cast<std::size_t>(count) * width);
    data_ += part.size_;
    size_ -= part.size_;
    return part;
  }

  template<class Number>
  Number read()
  {
    Number number;
    std::memcpy(&number, take(sizeof number).data_, sizeof number);
    return number;
  }

  /// Without the zero bytes that pad it.
  std::string text(std::size_t size)
  {
    const std::string padded(reinterpret_cast<const char *>(take(size).data_), size);
    return padded.substr(0, padded.find_last_not_of('\0') + 1);
  }

  double value(const char * field, double lowest = -kLargest)
  {
    const auto number = read<double>();
    if (!(number >= lowest && number <= kLargest)) {
      require(false, "`" + std::string(field) + "` is out of range");
    }
    return number;
  }

  std::vector<double> values(const char * field, std::size_t count)
  {
    std::vector<double> all(count);
    std::generate(all.begin(), all.end(), [&] {return value(field);});
    return all;
  }

  Vector vector(const char * field) {return {value(field), value(field), value(field)};}

private:
  const std::uint8_t * data_;
  std::size_t size_;
};

inline EffortRecord decode_effort(Reader record)
{
  constexpr std::size_t kTables = 3, kScalars = 6;
  const std::size_t count = record.doubles();
  require(
    count >= 2 * kTables + kScalars && (count - kScalars) % kTables == 0,
    "`effort` has " + std::to_string(count) + " values a joint");
  const auto knots = record.values("velocity", (count - kScalars) / kTables);
  const auto flat = [](double a, double b) {return b - a <= 1 / kLargest;};
  require(
    std::adjacent_find(knots.begin(), knots.end(), flat) == knots.end(), "`velocity` must rise");

  EffortRecord effort;
  effort.at_reference = {knots, record.values("at_reference", knots.size())};
  effort.at_measured = {knots, record.values("at_measured", knots.size())};
  effort.limit = record.value("limit", 0);
  effort.slew = record.value("slew", 0);
  effort.rest_speed = record.value("rest_speed", 0);
  effort.take_up = record.value("take_up", 0);
  effort.brake = record.value("brake", 0);
  effort.brake_limit = record.value("brake_limit", 0);
  require(effort.slew > 0 || effort.limit == 0, "a joint with a limit needs a slew rate");
  return effort;
}

inline OffsetRecord decode_offset(Reader record, const std::vector<double> & knots)
{
  constexpr std::size_t kScalars = 13;
  require(
    record.doubles() == knots.size() + kScalars, "`offset` does not have the knots of `effort`");
  OffsetRecord offset;
  offset.friction = {knots, record.values("friction", knots.size())};
  offset.limit = record.value("limit", 0);
  offset.slew = record.value("slew", 0);
  offset.lower = record.value("lower");
  offset.upper = record.value("upper", offset.lower);
  offset.backlash = record.value("backlash");
  offset.flank_width = record.value("flank_width", 1 / kLargest);
  offset.output_friction = record.value("output_friction", 0);
  offset.first_knee = record.value("first_knee", 0);
  offset.second_knee = record.value("second_knee", offset.first_knee);
  offset.lower_zone = record.value("lower_zone");
  offset.middle_zone = record.value("middle_zone");
  offset.upper_zone = record.value("upper_zone");
  offset.washout = record.value("washout", 0);
  require(offset.slew > 0 || offset.limit == 0, "a joint with a limit needs a slew rate");
  return offset;
}

/// A node after `before` others, of a robot with so many `joints`.
inline Node decode_node(Reader & record, std::size_t before, std::size_t joints)
{
  const auto index = [&record](const char * field, std::size_t end) {
      const double place = std::trunc(record.value(field));
      require(
        place >= -1 && place < static_cast<double>(end),
        "`linkage` names a " + std::string(field) + " that there is not");
      return place < 0 ? kNone : static_cast<std::size_t>(place);
    };
  Node node;
  node.parent = index("parent", before);
  node.joint = index("joint", joints);
  node.prismatic = record.value("prismatic") != 0;
  node.tool = record.value("tool") != 0;
  node.compliance = record.value("compliance", 0);
  require(node.compliance == 0 || node.joint == kNone, "a compliance is not a spring's");
  node.axis = record.vector("axis");
  auto & [x, y, z] = node.placement.rotation;
  for (Vector * row : {&x, &y, &z}) {
    *row = record.vector("rotation");
  }
  node.placement.translation = record.vector("translation");
  constexpr double kRounding = 1e-6;
  for (double error : {dot(node.axis, node.axis) - 1, dot(x, x) - 1, dot(y, y) - 1, dot(z, z) - 1,
      dot(x, y), dot(y, z), dot(z, x)})
  {
    require(std::abs(error) <= kRounding, "an axis or a rotation is not of unit length");
  }

  // m, m·cx, m·cy, m·cz, Ixx, Ixy, Iyy, Ixz, Iyz, Izz
  const auto p = record.values("inertia", 10);
  if (std::any_of(p.begin(), p.end(), [](double each) {return each != 0;})) {
    const Matrix rotational{{p[4], p[5], p[7]}, {p[5], p[6], p[8]}, {p[7], p[8], p[9]}};
    node.inertia = Inertia{p[0], {p[1], p[2], p[3]}, rotational};
  }
  return node;
}

inline Linkage decode_linkage(Reader channel, std::size_t joints)
{
  constexpr std::size_t kPerNode = 30, kMostNodes = 4096;
  const std::size_t count = channel.doubles(), nodes = count / kPerNode;
  require(
    count % kPerNode == 3 && nodes > 0 && nodes <= kMostNodes,
    "`linkage` has " + std::to_string(count) + " values");
  Linkage linkage{channel.vector("gravity"), {}};
  std::vector<int> uses(joints);
  for (std::size_t i = 0; i < nodes; ++i) {
    const Node & node = linkage.nodes.emplace_back(decode_node(channel, i, joints));
    require(node.joint == kNone || ++uses[node.joint] == 1, "`linkage` has a joint twice");
  }
  return linkage;
}

/// A channel's records, of which there are none if it is absent.
inline std::vector<Reader> records(
  std::optional<Reader> channel, const std::string & name, std::size_t joints)
{
  std::vector<Reader> all;
  if (channel) {
    const std::size_t count = channel->doubles();
    require(
      joints > 0 && count >= joints && count % joints == 0,
      "`" + name + "` does not hold " + std::to_string(joints) + " joints");
    while (!channel->empty()) {
      all.push_back(channel->take(count / joints, sizeof(double)));
    }
  }
  return all;
}

/// Skips channels that it does not know. Throws std::invalid_argument, with the cause, unless the
/// model is safe to evaluate.
inline CorrectionModel decode(const std::uint8_t * data, std::size_t size)
{
  constexpr std::size_t kHeaderSize = 16, kMagicSize = 8, kNameSize = 16;
  Reader message(data, size);
  require(size >= kHeaderSize && message.text(kMagicSize) == "TWINCORR", "unknown format");
  const auto version = message.read<std::uint32_t>();
  require(version == 1, "version " + std::to_string(version) + ", where 1 is understood");
  const std::size_t joints = message.read<std::uint32_t>();

  std::optional<Reader> effort, motors, offset, linkage;
  while (!message.empty()) {
    const std::string name = message.text(kNameSize);
    const Reader values = message.take(message.read<std::uint64_t>(), sizeof(double));
    if (name == "effort") {effort = values;}
    if (name == "motors") {motors = values;}
    if (name == "offset") {offset = values;}
    if (name == "linkage") {linkage = values;}
  }
  require(effort.has_value(), "no `effort` channel");

  CorrectionModel model;
  for (Reader record : records(effort, "effort", joints)) {
    model.effort.push_back(decode_effort(record));
  }
  for (Reader record : records(motors, "motors", joints)) {
    const auto & row = model.coupling.emplace_back(record.values("coupling", joints));
    require(row[model.motors.size()] == 1, "`coupling` is out of range");
    model.motors.push_back(decode_effort(record));
  }
  for (Reader record : records(offset, "offset", joints)) {
    const Table & table = model.effort[model.offset.size()].at_reference;
    model.offset.push_back(decode_offset(record, table.knots));
  }
  require(!offset || condition_number(model.coupling) <= kLargest, "`coupling` has no inverse");
  if (linkage) {
    model.linkage = decode_linkage(*linkage, joints);
  }
  return model;
}

}  // namespace twin_node::compensation

#endif  // TWIN_NODE__COMPENSATION__DECODE_HPP_
