// Feeds the C++ gate the lines "r NOW STAMP NAME EFFORT ..." and "t NOW STAMP", and prints torques.
// Exits 3 if a call of the gate allocates.
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "twin_node/correction_client.hpp"

static bool forbidden = false;

void * operator new(std::size_t size)
{
  if (forbidden) {std::_Exit(3);}
  return std::malloc(size);
}
void operator delete(void * memory) noexcept {std::free(memory);}
void operator delete(void * memory, std::size_t) noexcept {std::free(memory);}

int main()
{
  twin_node::CorrectionGate gate({{"a", 2.0}, {"b", 5.0}});
  for (std::string line; std::getline(std::cin, line); ) {
    std::istringstream words(line);
    std::string kind, now, stamp;
    words >> kind >> now >> stamp;
    std::vector<std::string> names;
    std::vector<double> efforts;
    for (std::string name, effort; words >> name >> effort; ) {
      names.push_back(name);
      efforts.push_back(std::stod(effort));
    }
    forbidden = true;
    if (kind == "r") {
      gate.receive(std::stod(now), std::stod(stamp), names, efforts);
    } else {
      const auto & torque = gate.torque(std::stod(now), std::stod(stamp));
      std::printf("%.17g %.17g\n", torque[0], torque[1]);
    }
    forbidden = false;
  }
}
