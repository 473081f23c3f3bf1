// Gives both C++ gates the lines "r NOW STAMP NAME VALUE ...". For "t NOW STAMP" it prints torques,
// and for "c NOW STAMP a SETPOINT b SETPOINT" position commands. Exits 3 if a gate allocates.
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
  twin_node::OffsetGate offsets({{"a", {2.0, 30.0, -1.0, 1.5}}, {"b", {0.02, 0.2}}});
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
      offsets.receive(std::stod(now), std::stod(stamp), names, efforts);
    } else {
      const auto & out = kind == "t" ? gate.torque(std::stod(now), std::stod(stamp)) :
        offsets.command(std::stod(now), efforts, std::stod(stamp));
      std::printf("%.17g %.17g\n", out[0], out[1]);
      std::fflush(stdout);
    }
    forbidden = false;
  }
}
