// SPDX-License-Identifier: BSL-1.0
// Runs the cases under Google Benchmark, each repetition in a child process: no contender inherits another's
// heap or spinning threads, and one that crashes or hangs fails its own case alone.

#include <benchmark/benchmark.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/version.hpp>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <random>
#include <sstream>
#include <string_view>

#include "contenders.hpp"
#include "harness.hpp"

namespace bench {
namespace {

constexpr unsigned time_limit_seconds = 40;
bool quick = false;

struct entry {
  std::string contender;
  std::function<figures()> run;
  length how_long;
};

std::map<std::string, std::vector<entry>>& rows() {
  static std::map<std::string, std::vector<entry>> all;
  return all;
}

int repetitions(length how_long) {
  if (how_long == length::brief) return quick ? 3 : 5;
  if (how_long == length::medium) return quick ? 1 : 3;
  return how_long == length::full_only && quick ? 0 : 1;
}

// Writes a line "value unit" for each figure, or the reason for a failure.
[[noreturn]] void run_child(const std::function<figures()>& run, int output) {
  alarm(time_limit_seconds);
  try {
    for (const auto& [unit, value] : run()) dprintf(output, "%.17g %s\n", value, unit.c_str());
  } catch (const std::exception& error) {
    dprintf(output, "%s", error.what());
    std::_Exit(EXIT_FAILURE);
  }
  std::_Exit(EXIT_SUCCESS);
}

std::string read_all(int input) {
  std::string text;
  std::array<char, 512> buffer{};
  for (ssize_t size = 0; (size = read(input, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return text;
}

void run_isolated(benchmark::State& state, const std::function<figures()>& run) {
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0, "cannot make a pipe");
  const pid_t child = fork();
  require(child >= 0, "cannot start a process");
  if (child == 0) run_child(run, ends[1]);
  close(ends[1]);
  std::string text = read_all(ends[0]);
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) {
    text = WTERMSIG(status) == SIGALRM ? "timed out" : "ended by signal " + std::to_string(WTERMSIG(status));
  }
  // A label, because Google Benchmark aborts when only some repetitions of a case are skipped.
  if (status != 0) return state.SetLabel("failed: " + text);
  std::istringstream lines(text);
  std::string unit;
  for (double value = 0; lines >> value >> std::ws && std::getline(lines, unit);)
    state.counters[unit] = value;
}

void allow_many_sockets() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void add_contenders() {
  add_tidepool_tasks();
  add_tidepool_handlers();
  add_tidepool_queues();
  add_tidepool_results();
  add_tidepool_control();
  add_tidepool_bulk();
  add_asio();
#ifdef BENCH_HAS_FOLLY
  add_folly();
#endif
#ifdef BENCH_HAS_TBB
  add_tbb();
#endif
#ifdef BENCH_HAS_TASKFLOW
  add_taskflow();
#endif
}

// A row's contenders run back to back, in a new order each round, so that they meet the same machine.
void register_rounds() {
  std::mt19937 random(std::random_device{}());
  for (int round = 0; round < repetitions(length::brief); ++round) {
    for (auto& [row, entries] : rows()) {
      std::ranges::shuffle(entries, random);
      for (const entry& each : entries) {
        if (round >= repetitions(each.how_long)) continue;
        const auto body = [run = each.run](benchmark::State& state) {
          while (state.KeepRunning()) run_isolated(state, run);
        };
        benchmark::RegisterBenchmark((row + "/" + each.contender).c_str(), body)
            ->Iterations(1)
            ->Unit(benchmark::kMillisecond);
      }
    }
  }
}

void describe_build() {
  benchmark::AddCustomContext("workers", std::to_string(cpus()));
  benchmark::AddCustomContext("compiler", BENCH_COMPILER);
  benchmark::AddCustomContext("compiler_path", BENCH_COMPILER_PATH);
  benchmark::AddCustomContext("compiler_options", BENCH_COMPILER_OPTIONS);
  benchmark::AddCustomContext("boost", BOOST_LIB_VERSION);
  benchmark::AddCustomContext("peers", BENCH_PEERS);
  benchmark::AddCustomContext("missing_peers", BENCH_MISSING_PEERS);
}

}  // namespace

void add(const std::string& row, const std::string& contender, std::function<figures()> run,
         length how_long) {
  rows()[row].push_back({contender, std::move(run), how_long});
}

}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  bench::quick = argc == 2 && std::string_view(argv[1]) == "--quick";
  if (!bench::quick && benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  bench::allow_many_sockets();
  bench::steps_for({});  // Calibrates here, so that every child has the same work to do.
  bench::describe_build();
  bench::add_contenders();
  bench::register_rounds();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::cerr << "bench: " << error.what() << '\n';
  return EXIT_FAILURE;
}
