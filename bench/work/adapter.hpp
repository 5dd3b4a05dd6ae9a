// SPDX-License-Identifier: BSL-1.0
#pragma once

// The face that every pool shows to the workloads. An adapter is made from a `setup` and has `post(f)`.
// Where the pool has them, it also has `submit(f)`, which returns a future, and `fork_join(a, b)`.

#include <array>
#include <future>

#include "harness.hpp"

namespace bench {

struct setup {
  int workers = cpus();
  int producers = 1;
};

struct adapter {
  /// Runs an outside thread's submissions. A pool that such a thread must enter first hides this.
  static void enter(const auto& submissions) { submissions(); }
};

/// A task of exactly `Bytes` bytes, which is empty unless it is given steps to compute.
template <std::size_t Bytes = 8>
struct counted_task {
  std::array<std::uint64_t, Bytes / 8> words{};

  void operator()() const {
    if (words[0] != 0) compute(words[0]);
    tick();
  }
};

template <class Pool, class Task>
void post_copies(Pool& pool, std::int64_t count, const Task& task) {
  pool.enter([&] {
    for (std::int64_t i = 0; i < count; ++i) pool.post(Task(task));
  });
}

/// Keeps every worker blocked for as long as it lives.
class worker_hold {
 public:
  template <class Pool>
  explicit worker_hold(Pool& pool) {
    const auto block = [released = release_.get_future().share()] {
      tick();
      released.wait();
    };
    for (int i = 0; i < cpus(); ++i) complete(1, [&] { post_copies(pool, 1, block); });
  }

 private:
  std::promise<void> release_;  // Destroying it makes the future ready.
};

/// Starts every worker of a pool that starts them on demand.
template <class Pool>
void warm_up(Pool& pool) {
  const worker_hold hold(pool);
}

/// Numbers from 0 to `levels` - 1, in the same scattered order for every pool.
inline int scattered(int levels) {
  static constinit thread_local std::uint32_t state = 1;
  state = state * 1664525U + 1013904223U;
  return static_cast<int>((state >> 8U) % static_cast<std::uint32_t>(levels));
}

}  // namespace bench
