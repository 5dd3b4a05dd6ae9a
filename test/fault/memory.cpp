// SPDX-License-Identifier: BSL-1.0
// What the pool allocates: nothing in steady state, and a bounded amount under a flood.
#include <array>
#include <atomic>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/test/unit_test.hpp>
#include <chrono>
#include <functional>
#include <string_view>
#include <tidepool.hpp>

#include "heap.hpp"
#include "support/gate.hpp"
#include "support/outcome.hpp"
#include "support/queues.hpp"

BOOST_AUTO_TEST_SUITE(memory_tests)

namespace asio = boost::asio;
namespace heap = fault::heap;
using namespace std::literals;
using tidepool::reject;

constexpr std::size_t capacity = 64;

/// Enough for a full queue and its waiters. A flood that kept 16 bytes of each task would pass it.
constexpr std::size_t room = 128 * 1024;
constexpr std::size_t flood = 10'000;

struct forty_bytes {
  void operator()() const { ++*runs; }

  std::atomic<std::size_t>* runs;
  std::array<char, 32> ballast{};
};

/// The allocations for 10,000 functions, 100 at a time, once the pool has had a backlog.
static std::size_t steady_allocations(tidepool::thread_pool& pool,
                                      const std::function<void(forty_bytes)>& submit) {
  std::atomic<std::size_t> runs = 0;
  const auto burst = [&](std::size_t count) {
    for (std::size_t each = 0; each < count; ++each) submit({&runs});
  };
  {
    const support::gate busy;
    busy.occupy(pool);
    burst(1000);
  }
  pool.wait_idle();
  const std::size_t before = heap::allocations();
  for (int round = 0; round < 100; ++round) {
    burst(100);
    pool.wait_idle();
  }
  const std::size_t made = heap::allocations() - before;
  BOOST_TEST(runs == 11'000U);
  return made;
}

EVERY_QUEUE_TEST_CASE(execute_and_post_do_not_allocate_in_steady_state) {
  const auto pool = queue.make({.core_threads = 1});
  const auto by_execute = steady_allocations(*pool, [&](forty_bytes function) { pool->execute(function); });
  // These two keep their tasks in a std::deque, which takes a block for every twenty or so.
  const bool in_deque = queue.name == "priority_queue"sv || queue.name == "codel_queue"sv;
  BOOST_TEST(by_execute <= (in_deque ? 1000U : 0U));
  BOOST_TEST(steady_allocations(*pool, [&](forty_bytes function) { asio::post(*pool, function); }) == 0U);
}

/// A pool whose one worker is busy, so that nothing leaves its queue.
struct stuck_pool {
  stuck_pool(const support::queue_kind& queue, tidepool::rejection_policy on_full)
      : pool(queue.make({.core_threads = 1,
                         .queue_capacity = capacity,
                         .on_full = std::move(on_full),
                         .max_waiting = capacity,
                         .on_error = [](const std::exception_ptr& /*refusal*/) {}})) {
    busy.occupy(*pool);
  }

  /// The completion runs on `home`, and its memory comes from operator new, so it is counted.
  void async_submit(asio::cancellation_slot slot = {}) {
    const auto count = [this](const std::exception_ptr& /*failure*/) { ++completions; };
    const auto handler = asio::bind_allocator(std::allocator<void>(), asio::bind_executor(home, count));
    pool->async_submit(support::nothing, asio::bind_cancellation_slot(slot, handler));
  }

  tidepool::pool_stats finish() {
    busy.open();
    pool->join();
    home.poll();
    tidepool::pool_stats stats = pool->stats();
    BOOST_TEST(support::balanced(stats));
    return stats;
  }

  std::size_t completions = 0;
  asio::io_context home;
  asio::executor_work_guard<asio::io_context::executor_type> stays_open{home.get_executor()};
  std::unique_ptr<tidepool::thread_pool> pool;
  support::gate busy;
};

EVERY_QUEUE_TEST_CASE(a_flood_stays_flat_under_each_policy) {
  for (const tidepool::rejection_policy& policy : support::rejection_policies()) {
    stuck_pool stuck(queue, policy);
    const heap::cap limit(room);
    for (std::size_t each = 0; each < flood; ++each) {
      const tidepool::task_options options{.priority = static_cast<int>(each % 3)};
      if (policy == reject::wait || each % 8 == 0) {
        stuck.async_submit();
        stuck.home.poll();
      } else if (policy == reject::abort) {
        static_cast<void>(stuck.pool->try_execute(options, support::nothing));
      } else {
        stuck.pool->execute(options, support::nothing);
      }
    }
    const tidepool::pool_stats flooded = stuck.pool->stats();
    BOOST_TEST(flooded.queued == capacity);
    BOOST_TEST(flooded.waiting == (policy == reject::wait || policy == reject::caller_runs ? capacity : 0));
    BOOST_TEST(stuck.finish().submitted == flood + 1);
    BOOST_TEST(stuck.completions == (policy == reject::wait ? flood : flood / 8));
    BOOST_TEST(limit.refusals() == 0U);
  }
}

/// One live task stays at the front, so the cancelled ones cannot simply fall off it.
static void submit_and_cancel(const support::queue_kind& queue, std::size_t count,
                              const tidepool::task_options& options) {
  stuck_pool stuck(queue, reject::discard);
  stuck.pool->execute(support::nothing);
  const heap::cap limit(room);
  for (std::size_t each = 0; each < count; ++each) stuck.pool->submit(options, support::nothing).cancel();
  const tidepool::pool_stats stats = stuck.finish();
  BOOST_TEST(stats.cancelled + stats.discarded == count);
  if (queue.frees_at_once) BOOST_TEST(stats.cancelled == count);
  BOOST_TEST(limit.refusals() == 0U);
}

BOOST_AUTO_TEST_CASE(a_million_cancellations_stay_flat) {
  submit_and_cancel(support::queues.front(), 1'000'000, {});
}

EVERY_QUEUE_TEST_CASE(cancelled_tasks_with_deadlines_stay_flat) {
  submit_and_cancel(queue, flood, {.deadline = std::chrono::steady_clock::now() + 1h});
}

BOOST_AUTO_TEST_CASE(cancelled_waiters_stay_flat) {
  stuck_pool stuck(support::queues.front(), reject::wait);
  for (std::size_t each = 0; each < capacity; ++each) stuck.pool->execute(support::nothing);
  const heap::cap limit(room);
  for (std::size_t each = 0; each < flood; ++each) {
    asio::cancellation_signal signal;
    stuck.async_submit(signal.slot());
    signal.emit(asio::cancellation_type::terminal);
    stuck.home.poll();
  }
  BOOST_TEST(stuck.completions == flood);
  BOOST_TEST(stuck.finish().cancelled == flood);
  BOOST_TEST(limit.refusals() == 0U);
}

BOOST_AUTO_TEST_CASE(cancelled_delayed_tasks_stay_flat) {
  tidepool::thread_pool pool(1);
  auto first = tidepool::schedule_after(pool, 1h, support::nothing);
  const heap::cap limit(room);
  std::size_t cancelled = 0;
  for (std::size_t each = 0; each < flood; ++each) {
    if (tidepool::schedule_after(pool, 2h, support::nothing).cancel()) ++cancelled;
  }
  BOOST_TEST(cancelled == flood);
  BOOST_TEST(limit.refusals() == 0U);
}

BOOST_AUTO_TEST_CASE(a_stalled_strand_among_busy_ones_holds_little_memory) {
  constexpr std::size_t stalled_functions = 5000;
  tidepool::thread_pool pool(0);
  tidepool::thread_pool stuck(0);
  const auto busy = asio::make_strand(pool);
  const auto stalled = asio::make_strand(stuck);
  std::size_t runs = 0;
  const std::size_t before = heap::live_bytes();
  for (std::size_t each = 0; each < stalled_functions; ++each) {
    asio::post(stalled, [&] { ++runs; });
    for (int other = 0; other < 100; ++other) asio::post(busy, [] {});
    pool.poll();
  }
  BOOST_TEST(heap::live_bytes() < before + (std::size_t{5} << 20U));
  stuck.poll();
  BOOST_TEST(runs == stalled_functions);
}

EVERY_QUEUE_TEST_CASE(memory_follows_the_backlog_and_not_the_capacity) {
  const heap::cap limit(room);
  BOOST_TEST(queue.make({.queue_capacity = 1'000'000'000})->submit(support::answer).get() == 42);
  BOOST_TEST(limit.refusals() == 0U);
}

EVERY_QUEUE_TEST_CASE(an_unbounded_backlog_ends_in_bad_alloc_and_loses_nothing) {
  std::atomic<std::size_t> runs = 0;
  std::size_t accepted = 0;
  const auto pool = queue.make({.core_threads = 1, .queue_capacity = tidepool::unbounded});
  const support::gate busy;
  busy.occupy(*pool);
  const auto fill = [&](const std::function<void()>& submit) {
    const heap::cap limit(room);
    for (;; ++accepted) submit();
  };
  BOOST_CHECK_THROW(fill([&] { pool->execute(forty_bytes{&runs}); }), std::bad_alloc);
  BOOST_CHECK_THROW(fill([&] { asio::post(*pool, forty_bytes{&runs}); }), std::bad_alloc);
  busy.open();
  pool->join();
  BOOST_TEST(accepted > capacity);
  BOOST_TEST(runs == accepted);
  BOOST_TEST(support::balanced(pool->stats()));
}

BOOST_AUTO_TEST_SUITE_END()
