// SPDX-License-Identifier: BSL-1.0
// The list of scenarios.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace model {

enum queue_kind : unsigned { fifo = 1U, lockfree = 2U, priority = 4U, stealing = 8U, helping = 16U };

/// The three ways in which jobs pass without the engine's mutex. `priority` shares most of its with `fifo`.
inline constexpr unsigned main_queues = fifo | lockfree | stealing;
inline constexpr unsigned all_queues = main_queues | priority;

/// What a scenario runs on. With one CPU no thread spins before it sleeps.
struct variant {
  queue_kind queue = fifo;
  unsigned cpus = 1;
};

inline variant current_variant;

struct scenario {
  std::string name;
  unsigned queues;
  void (*body)();
};

inline std::vector<scenario> scenarios;

/// The scenario that is made from `number`. It picks its own variant.
void run_generated(std::uint64_t number);

}  // namespace model

#define SCENARIO(group, name, queues)                                                                 \
  static void name();                                                                                 \
  static const bool name##_is_listed = (scenarios.push_back({#group "/" #name, queues, name}), true); \
  static void name()

#define CHECK(claim) check(claim, #claim)
