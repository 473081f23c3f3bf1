// Times a control cycle, for controller.py.
//
//   controller torque|offset|fixed JOINTS < MODEL
//
// Prints the median, 99th and 99.9th percentiles in µs, and the share of commands that changed.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <iterator>

#include "twin_node/command_corrector.hpp"

constexpr std::size_t kCycles = 300'000, kCyclesPerModel = 500;
constexpr double kPeriod = 0.001;

int main(int, char ** arguments)
{
  using Clock = std::chrono::steady_clock;
  const std::string kind = arguments[1];
  const std::size_t joints = std::stoul(arguments[2]);
  const std::vector<std::uint8_t> model(std::istreambuf_iterator<char>(std::cin), {});
  const bool fixed = kind == "fixed";
  std::vector<std::string> names;
  while (names.size() < joints) {
    names.push_back(std::to_string(names.size()));
  }
  twin_node::CommandCorrector twin(
    {kind == "torque" ? twin_node::Kind::kTorque : twin_node::Kind::kOffset, names,
      std::vector<double>(joints, 10.0)});

  std::vector<twin_node::Sample> samples(joints);
  std::vector<double> commands(joints), spans;
  double changed = 0;
  for (std::size_t k = 0; k < kCycles; ++k) {
    const double t = kPeriod * k;
    if (k % kCyclesPerModel == 0 && !model.empty()) {
      twin.receive(t, names, model);  // The subscriber's work. The cycle's is to take it over.
    }
    for (std::size_t j = 0; j < joints; ++j) {
      const double rate = 1 + 0.1 * j, q = 0.5 * std::sin(rate * t);
      const double v = 0.5 * rate * std::cos(rate * t);
      samples[j] = {q, v, q, v};
    }
    const auto start = Clock::now();
    if (!fixed) {
      twin.update(t, t, samples);
    }
    for (std::size_t j = 0; j < joints; ++j) {
      const double v = samples[j].reference_velocity;
      commands[j] = fixed ? 2 * std::tanh(v / 0.05) + 3 * v : twin.corrected(j, 0.0);
    }
    spans.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    changed += std::count_if(commands.begin(), commands.end(), [](double x) {return x != 0;});
  }
  std::sort(spans.begin(), spans.end());
  std::printf(
    "%f %f %f %f\n", spans[kCycles / 2], spans[kCycles * 99 / 100], spans[kCycles * 999 / 1000],
    changed / (kCycles * joints));
}
