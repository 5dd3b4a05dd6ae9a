// SPDX-License-Identifier: BSL-1.0
#include <array>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

#include "scenario.hpp"
#include "scheduler.hpp"
#include "search.hpp"
#include "self_check.hpp"

// Takes the place of the standard library's definition. The engine asks it whether to spin.
unsigned std::thread::hardware_concurrency() noexcept { return model::current_variant.cpus; }

namespace model {
namespace {

constexpr const char* usage = R"(usage: tidepool_model [PART_OF_NAME] [OPTION]...
  --bound=N          run every schedule with at most N preemptions (1)
  --deepen=N         raise that bound by one while a search takes fewer than N schedules (20)
  --unreduced        also run those that only reorder steps that do not conflict
  --seeds=N          then run N random schedules (100)
  --first-seed=N     the seed of the first of those (1)
  --programs=N       also run N generated scenarios, on the random schedules only (300)
  --first-program=N  the number of the first of those (0)
  --seed=N           run only this random schedule
  --schedule=S       run and trace only the schedule that a failure has printed
  --self-check       only check the search itself
)";

constexpr std::string_view generated = "generated/";

struct settings {
  std::string filter;
  std::optional<unsigned> bound = 1;
  std::uint64_t deepen = 20;
  bool reduced = true;
  bool self_check = false;
  std::uint64_t seeds = 100;
  std::uint64_t first_seed = 1;
  std::uint64_t programs = 300;
  std::uint64_t first_program = 0;
  std::optional<std::string> schedule;
};

template <class Number>
Number number(std::string_view text) {
  Number value = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (fault == std::errc() && end == text.data() + text.size()) return value;
  throw std::invalid_argument("'" + std::string(text) + "' is not a count");
}

void apply(settings& chosen, std::string_view argument) {
  const std::string_view option = argument.substr(0, argument.find('='));
  const std::string_view value = argument.substr(std::min(option.size() + 1, argument.size()));
  if (!argument.starts_with('-')) {
    chosen.filter = argument;
    if (argument.starts_with(generated) && argument != generated) {
      chosen.first_program = number<std::uint64_t>(argument.substr(generated.size()));
      chosen.programs = 1;
    }
  } else if (option == "--bound") {
    chosen.bound = number<unsigned>(value);
  } else if (option == "--deepen") {
    chosen.deepen = number<std::uint64_t>(value);
  } else if (argument == "--unreduced") {
    chosen.reduced = false;
  } else if (argument == "--self-check") {
    chosen.self_check = true;
  } else if (option == "--seeds") {
    chosen.seeds = number<std::uint64_t>(value);
  } else if (option == "--first-seed") {
    chosen.first_seed = number<std::uint64_t>(value);
  } else if (option == "--programs") {
    chosen.programs = number<std::uint64_t>(value);
  } else if (option == "--first-program") {
    chosen.first_program = number<std::uint64_t>(value);
  } else if (option == "--seed") {
    chosen.bound.reset();
    chosen.seeds = 1;
    chosen.first_seed = number<std::uint64_t>(value);
  } else if (option == "--schedule") {
    chosen.schedule = value;
  } else {
    throw std::invalid_argument("unknown option '" + std::string(argument) + "'");
  }
}

/// A crash is a failure like any other, with a schedule.
void report_crashes() {
  static std::array<char, std::size_t{1} << 18U> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = [](int signal) { fail(signal == SIGABRT ? "abort" : "a bad memory access"); };
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT}) sigaction(signal, &action, nullptr);
}

struct tally {
  unsigned cases = 0;
  unsigned long long exhaustive = 0;
  unsigned long long random = 0;
};

void explore(const std::string& name, const std::function<void()>& body, const settings& chosen,
             tally& total) {
  if (name.find(chosen.filter) == std::string::npos) return;
  ++total.cases;
  if (chosen.schedule) return replay(name, body, *chosen.schedule);
  if (chosen.bound) {
    unsigned bound = *chosen.bound;
    unsigned long long schedules = exhaust(name, body, bound, chosen.reduced);
    for (unsigned long long before = 0; before < schedules && schedules < chosen.deepen;) {
      before = std::exchange(schedules, exhaust(name, body, ++bound, chosen.reduced));
    }
    total.exhaustive += schedules;
    std::printf("%10llu schedules to bound %u: %s\n", schedules, bound, name.c_str());
    std::fflush(stdout);
  }
  sample(name, body, chosen.first_seed, chosen.seeds);
  total.random += chosen.seeds;
}

void explore_all(const settings& chosen) {
  constexpr std::array<std::pair<queue_kind, const char*>, 5> queues{{{fifo, "fifo"},
                                                                      {lockfree, "lockfree"},
                                                                      {priority, "priority"},
                                                                      {stealing, "stealing"},
                                                                      {helping, "helping"}}};
  tally total;
  for (const scenario& each : scenarios) {
    for (const auto& [queue, queue_name] : queues) {
      if ((each.queues & queue) == 0) continue;
      for (const unsigned cpus : {1U, 2U}) {
        current_variant = {queue, cpus};
        explore(each.name + "/" + queue_name + "/" + std::to_string(cpus) + "cpu", each.body, chosen, total);
      }
    }
  }
  // These have too many threads for the exhaustive search.
  settings sampled = chosen;
  sampled.bound.reset();
  for (std::uint64_t each = 0; each < chosen.programs; ++each) {
    const std::uint64_t program = chosen.first_program + each;
    explore(
        std::string(generated) + std::to_string(program), [program] { run_generated(program); }, sampled,
        total);
  }
  if (total.cases == 0) throw std::invalid_argument("no scenario's name has '" + chosen.filter + "'");
  if (chosen.schedule) return;
  std::printf("passed: %u cases, %llu schedules in the exhaustive search, %llu random ones\n", total.cases,
              total.exhaustive, total.random);
}

}  // namespace
}  // namespace model

int main(int argc, char** argv) {
  try {
    model::settings chosen;
    for (int each = 1; each < argc; ++each) model::apply(chosen, argv[each]);
    model::report_crashes();
    if (chosen.self_check) return model::check_reduction() ? EXIT_SUCCESS : EXIT_FAILURE;
    model::explore_all(chosen);
    return EXIT_SUCCESS;
  } catch (const std::invalid_argument& fault) {
    std::fprintf(stderr, "tidepool_model: %s\n%s", fault.what(), model::usage);
    return 2;
  }
}
