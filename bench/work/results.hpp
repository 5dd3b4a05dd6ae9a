// SPDX-License-Identifier: BSL-1.0
#pragma once

// Workloads that wait for results: futures, recursion and parallel maps.

#include <algorithm>
#include <numeric>
#include <optional>
#include <random>
#include <span>

#include "work/throughput.hpp"

namespace bench {

struct answer {
  int operator()() const { return 1; }
};

/// How many tasks are submitted together in the `futures` row.
inline constexpr int batch_size = 1000;

template <class Pool>
figures round_trips() {
  constexpr int count = 500;
  Pool pool(setup{});
  const auto round = [&] {
    for (int i = 0; i < count; ++i) require(pool.submit(answer{}).get() == 1, "wrong result");
  };
  return per_task(time_rounds(round), count);
}

template <class Pool>
auto submit_batch(Pool& pool) {
  std::vector<decltype(pool.submit(answer{}))> futures;
  futures.reserve(batch_size);
  for (int i = 0; i < batch_size; ++i) futures.push_back(pool.submit(answer{}));
  return futures;
}

/// Times `start()`, which returns a range of `batch_size` futures, and reading them all.
figures time_batches(const auto& start) {
  const auto round = [&] {
    for (auto&& future : start()) require(std::move(future).get() == 1, "wrong result");
  };
  return per_task(time_rounds(round), batch_size);
}

template <class Pool>
void add_future_rows(const std::string& name) {
  add("submit_get", name, round_trips<Pool>);
  add("submit_get:one_cpu", name, [] {
    hold_to_one_cpu();
    return round_trips<Pool>();
  });
  add("futures", name, [] {
    Pool pool(setup{});
    return time_batches([&] { return submit_batch(pool); });
  });
}

template <class Pool>
int fibonacci(Pool& pool, int n) {
  if (n < 2) return n;
  int first = 0;
  int second = 0;
  pool.fork_join([&] { first = fibonacci(pool, n - 1); }, [&] { second = fibonacci(pool, n - 2); });
  return first + second;
}

/// Sorts a few values, or splits many at a pivot and returns the two sides. Every pool runs this one copy, as
/// where the compiler puts its loops changes their speed by more than the pools differ.
[[gnu::noinline]] inline std::optional<std::array<std::span<unsigned>, 2>> sort_or_split(
    std::span<unsigned> values) {
  if (values.size() <= 256) return std::ranges::sort(values), std::nullopt;
  const unsigned pivot = values[values.size() / 2];
  const auto rest = std::ranges::partition(values, [pivot](unsigned x) { return x < pivot; });
  const auto above = std::ranges::partition(rest, [pivot](unsigned x) { return x == pivot; });
  return {{std::span(values.begin(), rest.begin()), std::span(above)}};
}

template <class Pool>
void quicksort(Pool& pool, std::span<unsigned> values) {
  const auto sides = sort_or_split(values);
  if (sides)
    pool.fork_join([&] { quicksort(pool, sides->front()); }, [&] { quicksort(pool, sides->back()); });
}

/// Milliseconds for `root` to run on a worker, so that only the pool's own threads take part.
template <class Pool>
figures time_root(Pool& pool, const std::function<void()>& root) {
  const auto task = [&root] {
    root();
    tick();
  };
  return {{"ms", time_rounds([&] { complete(1, [&] { post_copies(pool, 1, task); }); }) / 1e6}};
}

template <class Pool>
void add_recursive_rows(const std::string& name) {
  add("recursive:fibonacci", name, [] {
    Pool pool(setup{});
    int result = 0;
    auto measured = time_root(pool, [&] { result = fibonacci(pool, 26); });
    require(result == 121'393, "wrong Fibonacci number");
    return measured;
  });
  add("recursive:quicksort", name, [] {
    Pool pool(setup{});
    // Several inputs, because how evenly the first pivots split one decides how much a waiting worker misses.
    std::vector<std::vector<unsigned>> inputs(8, std::vector<unsigned>(200'000));
    std::mt19937 random(1);
    for (auto& input : inputs) std::ranges::generate(input, [&] { return static_cast<unsigned>(random()); });
    std::vector<unsigned> values;
    auto measured = time_root(pool, [&] {
      for (const auto& input : inputs) quicksort(pool, values = input);
    });
    require(std::ranges::is_sorted(values), "not sorted");
    return measured;
  });
}

using elements = std::vector<std::uint64_t>;

/// The chunk size for a peer's loop. Their default partitioners leave workers idle in `map:uneven`.
inline std::size_t grain(const elements& input) {
  return std::max<std::size_t>(1, input.size() / static_cast<std::size_t>(32 * cpus()));
}

/// `Pool::map(elements, f)` returns a new vector of `f`'s results.
template <class Pool>
figures map_cheap() {
  Pool pool(setup{});
  elements input(1'000'000);
  std::iota(input.begin(), input.end(), 0U);
  const auto square = [](std::uint64_t x) { return x * x; };
  const auto round = [&] { require(pool.map(input, square).back() == square(input.back()), "wrong result"); };
  return {{"ns/element", time_rounds(round) / static_cast<double>(input.size())}};
}

/// The slow elements come first and together, so cutting the range into equal parts leaves workers idle.
template <class Pool>
figures map_uneven() {
  Pool pool(setup{});
  const auto workers = static_cast<std::size_t>(cpus());
  elements input(8 * workers, steps_for(1ms));
  std::fill_n(input.begin(), 2 * workers, steps_for(10ms));
  std::uint64_t busy = 0;
  const double elapsed = mean_of_rounds([&] {
    const auto start = clock::now();
    const auto times = pool.map(input, [](std::uint64_t steps) {
      const double before = thread_cpu_nanoseconds();
      compute(steps);
      return static_cast<std::uint64_t>(thread_cpu_nanoseconds() - before);
    });
    busy = std::reduce(times.begin(), times.end());
    return nanoseconds_since(start);
  });
  return {{"% busy", 100 * static_cast<double>(busy) / elapsed / cpus()}};
}

template <class Pool>
void add_map_rows(const std::string& name) {
  add("map:cheap", name, map_cheap<Pool>);
  add("map:uneven", name, map_uneven<Pool>);
}

}  // namespace bench
