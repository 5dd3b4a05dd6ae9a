// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <tidepool.hpp>

#include <boost/test/unit_test.hpp>

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace support {

/// A user's own policy.
struct lifo_queue {
  void push(tidepool::queued_task task) { tasks.push_back(std::move(task)); }

  std::optional<tidepool::queued_task> pop() {
    if (tasks.empty()) return std::nullopt;
    std::optional<tidepool::queued_task> newest(std::move(tasks.back()));
    tasks.pop_back();
    return newest;
  }

  template <class Predicate>
  void erase_if(Predicate predicate) {
    std::erase_if(tasks, predicate);
  }

  std::vector<tidepool::queued_task> tasks;
};

enum class queue_order { fifo, lifo, priority, none };

/// A queue policy chosen at run time, so that a test is compiled once for all of them.
struct queue_kind {
  const char* name;
  queue_order order;
  /// Whether a cancelled or expired task gives up its place at once.
  bool frees_at_once;
  std::unique_ptr<tidepool::thread_pool> (*make)(tidepool::pool_options);
};

template <class Queue>
std::unique_ptr<tidepool::thread_pool> make_pool(tidepool::pool_options options) {
  return std::make_unique<tidepool::basic_thread_pool<Queue>>(std::move(options));
}

/// CoDel with a target that no test reaches.
inline std::unique_ptr<tidepool::thread_pool> make_lenient_codel_pool(tidepool::pool_options options) {
  return std::make_unique<tidepool::basic_thread_pool<tidepool::codel_queue>>(
      std::move(options),
      tidepool::codel_queue{.target = std::chrono::hours(1), .interval = std::chrono::hours(2)});
}

inline std::unique_ptr<tidepool::thread_pool> make_helping_pool(tidepool::pool_options options) {
  return std::make_unique<tidepool::basic_thread_pool<tidepool::work_stealing_queue>>(
      std::move(options), tidepool::work_stealing_queue{.help_while_waiting = true});
}

inline constexpr std::array<queue_kind, 7> queues{{
    {"fifo_queue", queue_order::fifo, true, make_pool<tidepool::fifo_queue>},
    {"lockfree_queue", queue_order::fifo, false, make_pool<tidepool::lockfree_queue>},
    {"priority_queue", queue_order::priority, true, make_pool<tidepool::priority_queue>},
    {"work_stealing_queue", queue_order::none, false, make_pool<tidepool::work_stealing_queue>},
    {"work_stealing_queue that helps", queue_order::none, false, make_helping_pool},
    {"codel_queue", queue_order::fifo, true, make_lenient_codel_pool},
    {"lifo_queue", queue_order::lifo, true, make_pool<lifo_queue>},
}};

inline void for_every_queue(void (*test)(const queue_kind&)) {
  for (const queue_kind& queue : queues) {
    BOOST_TEST_CONTEXT("on " << queue.name) { test(queue); }
  }
}

/// Every rejection policy; the last is a callable that drops the task.
inline std::vector<decltype(tidepool::pool_options::on_full)> rejection_policies() {
  using tidepool::reject;
  return {reject::abort,          reject::caller_runs, reject::discard,
          reject::discard_oldest, reject::wait,        [](tidepool::task) {}};
}

}  // namespace support

/// A test case whose body runs once for each `queue` of support::queues.
#define EVERY_QUEUE_TEST_CASE(name)                                   \
  static void name##_on(const support::queue_kind& queue);            \
  BOOST_AUTO_TEST_CASE(name) { support::for_every_queue(name##_on); } \
  static void name##_on(const support::queue_kind& queue)
