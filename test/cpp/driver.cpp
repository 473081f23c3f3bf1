// Puts a twin_node::CommandCorrector behind a pipe, with a line out for each line in.
//
//   driver torque|offset DRIVEN=LIMIT... OBSERVED...
//
//   model NOW BYTES NAME...   step VALUES   withheld NOW   restart   race BYTES NAME...
//
// BYTES are in hexadecimal, after an x. So are the VALUES, as doubles: the clock, the stamp, each
// joint's sample and each driven joint's command. The reply to those is the corrected commands.
// It exits with 3 if the cycle allocates or frees, and with 4 if it locks.
#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "twin_node/command_corrector.hpp"

static thread_local bool in_cycle = false;

// The linker's --wrap sends every call here, those of the C++ library included.
extern "C" {
void * __real_malloc(std::size_t);
void __real_free(void *);
int __real_pthread_mutex_lock(pthread_mutex_t *);

void * __wrap_malloc(std::size_t size)
{
  if (in_cycle) {std::_Exit(3);}
  return __real_malloc(size);
}
void __wrap_free(void * memory)
{
  if (in_cycle) {std::_Exit(3);}
  __real_free(memory);
}
int __wrap_pthread_mutex_lock(pthread_mutex_t * mutex)
{
  if (in_cycle) {std::_Exit(4);}
  return __real_pthread_mutex_lock(mutex);
}
}

using Words = std::vector<std::string>;

static std::vector<std::uint8_t> unhex(const std::string & word)
{
  const auto digit = [](char c) {return c <= '9' ? c - '0' : c - 'a' + 10;};
  std::vector<std::uint8_t> bytes(word.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<std::uint8_t>(16 * digit(word[2 * i + 1]) + digit(word[2 * i + 2]));
  }
  return bytes;
}

static void step(twin_node::CommandCorrector & twin, std::size_t joints, const std::string & word)
{
  const auto bytes = unhex(word);
  std::vector<double> values(bytes.size() / sizeof(double));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  std::vector<twin_node::Sample> samples;
  for (const double * x = &values[2]; samples.size() < joints; x += 4) {
    samples.push_back({x[0], x[1], x[2], x[3]});
  }
  double * commands = &values[2 + 4 * joints];
  const std::size_t driven = values.size() - 2 - 4 * joints;
  in_cycle = true;
  twin.update(values[0], values[1], samples);
  for (std::size_t i = 0; i < driven; ++i) {
    commands[i] = twin.corrected(i, commands[i]);
  }
  in_cycle = false;
  for (std::size_t i = 0; i < driven * sizeof(double); ++i) {
    std::printf("%02x", reinterpret_cast<const std::uint8_t *>(commands)[i]);
  }
}

// Steady motion, while another thread sends the model over and over. Prints the first correction.
static void race(twin_node::CommandCorrector & twin, std::size_t joints, const Words & words)
{
  std::atomic<int> sent{0};
  std::thread subscriber([&, bytes = unhex(words[1])] {
      for (; sent < 100; ++sent) {
        twin.receive(0.0, Words(words.begin() + 2, words.end()), bytes);
      }
    });
  std::vector<twin_node::Sample> samples(joints);
  in_cycle = true;
  // Time passes only between models, so that the result does not depend on the scheduler.
  for (int ticks = 0; ticks < 100; ) {
    ticks += ticks < sent;
    const double t = 0.02 * ticks;
    std::fill(samples.begin(), samples.end(), twin_node::Sample{0.3 * t, 0.3, 0.3 * t, 0.3});
    twin.update(0.0, t, samples);
  }
  in_cycle = false;
  subscriber.join();
  std::printf("%.17g", twin.corrected(0, 0.0));
}

int main(int count, char ** arguments)
try {
  using twin_node::Kind;
  const bool torque = std::string(arguments[1]) == "torque";
  twin_node::Scope scope{torque ? Kind::kTorque : Kind::kOffset, {}, {}};
  for (int i = 2; i < count; ++i) {
    scope.joints.push_back(std::strtok(arguments[i], "="));
    if (const char * limit = std::strtok(nullptr, "=")) {
      scope.limits.push_back(std::atof(limit));
    }
  }
  twin_node::CommandCorrector twin(scope);

  char * line = nullptr;
  for (std::size_t room = 0; getline(&line, &room, stdin) > 0; std::puts(""), std::fflush(stdout)) {
    Words words;
    for (char * word = std::strtok(line, " \n"); word; word = std::strtok(nullptr, " \n")) {
      words.push_back(word);
    }
    if (words[0] == "model") {
      twin.receive(std::stod(words[1]), Words(words.begin() + 3, words.end()), unhex(words[2]));
    } else if (words[0] == "step") {
      step(twin, scope.joints.size(), words[1]);
    } else if (words[0] == "race") {
      race(twin, scope.joints.size(), words);
    } else if (words[0] == "withheld") {
      for (std::size_t i = 0; i < scope.limits.size(); ++i) {
        std::printf("%s|", twin.withheld(std::stod(words[1]), i).c_str());
      }
    } else {
      in_cycle = true;
      twin.restart();
      in_cycle = false;
    }
  }
  std::free(line);
} catch (const std::invalid_argument & error) {
  std::fprintf(stderr, "%s", error.what());
  return 2;
}
