// SPDX-License-Identifier: BSL-1.0
#include "support/gate.hpp"
#include "support/heap.hpp"
#include "support/journal.hpp"
#include "support/queues.hpp"
#include "support/submission.hpp"

#include <tidepool.hpp>

#include <boost/asio/cancellation_signal.hpp>
#include <boost/test/unit_test.hpp>

#include <atomic>
#include <chrono>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>

BOOST_AUTO_TEST_SUITE(cancellation_tests)

using namespace support;
using boost::asio::cancellation_type;
using tidepool::thread_pool;

namespace {

/// A task that waits at the gate, then notes whether it was asked to stop.
std::function<void(std::stop_token)> noting_stop(const gate& busy, const journal& seen) {
  return [block = busy.task(), seen,
          capture = on_destruction(seen.noting("freed"))](const std::stop_token& token) {
    block();
    seen.note(token.stop_requested() ? "stopped" : "undisturbed");
  };
}

}  // namespace

EVERY_QUEUE_TEST_CASE(a_waiting_task_is_freed_and_completed_at_once) {
  const auto pool = queue.make({.core_threads = 1, .queue_capacity = 1});
  const gate busy;
  const journal seen;
  busy.occupy(*pool);
  auto future = pool->submit(noting_stop(busy, seen));
  BOOST_TEST(future.cancel());
  BOOST_TEST(seen.text() == "freed");
  BOOST_TEST(future.ready());
  BOOST_TEST(future.cancel());
  BOOST_TEST(outcome(future) == "cancelled");
  if (queue.frees_at_once) {
    BOOST_TEST(pool->stats().queued == 0U);
    BOOST_TEST(outcome(pool->try_execute(nothing)) == "ok");
    BOOST_TEST(outcome(pool->try_execute(nothing)) == "rejected");
  }
  busy.open();
  pool->wait_idle();
  BOOST_TEST(seen.text() == "freed");
  BOOST_TEST(pool->stats().cancelled == 1U);
  BOOST_TEST(pool->stats().queued == 0U);
}

EVERY_QUEUE_TEST_CASE(any_type_of_cancellation_reaches_a_task_that_has_not_started) {
  for (const auto type :
       {cancellation_type::terminal, cancellation_type::partial, cancellation_type::total}) {
    for (const std::size_t capacity : {0U, 1U}) {
      const auto pool =
          queue.make({.core_threads = 1, .queue_capacity = capacity, .on_full = tidepool::reject::wait});
      const gate busy;
      const journal seen;
      busy.occupy(*pool);
      async_submission submission(*pool, noting_stop(busy, seen));
      submission.cancel(cancellation_type::none);
      BOOST_TEST(seen.text() == "");
      submission.cancel(type);
      BOOST_TEST(seen.text() == "freed");
      BOOST_TEST(pool->stats().waiting == 0U);
      BOOST_TEST(submission.outcome() == "cancelled");
    }
  }
}

EVERY_QUEUE_TEST_CASE(a_running_task_is_asked_to_stop_and_keeps_its_result) {
  const auto pool = queue.make({.core_threads = 1});
  const gate busy;
  auto future = pool->submit([block = busy.task()](const std::stop_token& token) {
    block();
    return token.stop_requested();
  });
  BOOST_TEST(busy.reached_by(1));
  BOOST_TEST(!future.cancel());
  BOOST_TEST(!future.ready());
  busy.open();
  BOOST_TEST(future.get());
  BOOST_TEST(!pool->submit([](const std::stop_token& token) { return token.stop_requested(); }).get());
  BOOST_TEST(counters_at_rest(*pool) == "submitted=2 completed=2");
}

BOOST_AUTO_TEST_CASE(only_terminal_cancellation_reaches_a_running_task) {
  for (const auto type :
       {cancellation_type::terminal, cancellation_type::partial, cancellation_type::total}) {
    thread_pool pool(1);
    const gate busy;
    const journal seen;
    async_submission submission(pool, noting_stop(busy, seen));
    BOOST_TEST(busy.reached_by(1));
    submission.cancel(type);
    BOOST_TEST(submission.outcome_so_far() == "");
    busy.open();
    BOOST_TEST(submission.outcome() == "ok");
    BOOST_TEST(seen.text() == (type == cancellation_type::terminal ? "stopped freed" : "undisturbed freed"));
  }
}

BOOST_AUTO_TEST_CASE(a_finished_task_is_not_affected) {
  thread_pool pool(1);
  auto future = pool.submit(answer);
  future.wait();
  BOOST_TEST(!future.cancel());
  BOOST_TEST(future.get() == 42);

  async_submission submission(pool, nothing);
  pool.wait_idle();
  submission.cancel();
  BOOST_TEST(submission.outcome() == "ok");
  submission.cancel();
  BOOST_TEST(counters_at_rest(pool) == "submitted=2 completed=2");
}

BOOST_AUTO_TEST_CASE(a_refused_task_will_never_start) {
  thread_pool pool(1);
  pool.shutdown();
  auto future = pool.submit(nothing);
  BOOST_TEST(future.cancel());
  BOOST_TEST(outcome(future) == "shut_down");
}

BOOST_AUTO_TEST_CASE(stop_callbacks_run_on_the_cancelling_thread_and_may_use_the_pool) {
  std::thread::id called_on;
  thread_pool pool(1);
  const gate busy;
  auto future = pool.submit([&, block = busy.task()](const std::stop_token& token) {
    const std::stop_callback on_stop(token, [&] {
      called_on = std::this_thread::get_id();
      pool.execute(nothing);
    });
    block();
  });
  BOOST_TEST(busy.reached_by(1));
  BOOST_TEST(!future.cancel());
  BOOST_TEST(called_on == std::this_thread::get_id());
  busy.open();
  BOOST_TEST(counters_at_rest(pool) == "submitted=2 completed=2");
}

EVERY_QUEUE_TEST_CASE(an_abandoned_task_completes_at_once_and_runs_on) {
  const journal errors;
  const auto pool = queue.make({.core_threads = 2, .queue_capacity = 0, .on_error = errors});
  const gate busy;
  const journal seen_by_future;
  const journal seen_by_token;
  const tidepool::task_options abandon{.abandon_on_cancel = true};
  auto future = pool->submit(abandon, noting_stop(busy, seen_by_future));
  {
    async_submission submission(*pool, noting_stop(busy, seen_by_token), abandon);
    BOOST_TEST(busy.reached_by(2));
    submission.cancel();
    BOOST_TEST(submission.outcome() == "cancelled");
  }
  BOOST_TEST(!future.cancel());
  BOOST_TEST(outcome(future) == "cancelled");
  BOOST_TEST(seen_by_future.text() + seen_by_token.text() == "");
  BOOST_TEST(outcome(pool->try_execute(nothing)) == "rejected");
  busy.open();
  pool->wait_idle();
  BOOST_TEST(seen_by_future.text() == "stopped freed");
  BOOST_TEST(seen_by_token.text() == "stopped freed");
  BOOST_TEST(balanced(pool->stats()));
  BOOST_TEST(errors.text() == "");
}

BOOST_AUTO_TEST_CASE(a_task_that_is_abandoned_outside_the_pool_drops_its_result) {
  const journal seen;
  thread_pool pool(0);
  std::function<void()> cancel;
  auto future = pool.submit({.abandon_on_cancel = true},
                            [&] { return cancel(), on_destruction(seen.noting("freed")); });
  cancel = [&] { future.cancel(); };
  pool.shutdown_now().at(0)();
  BOOST_TEST(seen.text() == "freed");
  BOOST_TEST(outcome(future) == "cancelled");
}

BOOST_AUTO_TEST_CASE(an_abandoned_tasks_result_is_dropped) {
  const journal events;
  thread_pool pool(1);
  const gate busy;
  auto future = pool.submit({.abandon_on_cancel = true}, [&, block = busy.task()] {
    block();
    return on_destruction(events.noting("dropped"));
  });
  BOOST_TEST(busy.reached_by(1));
  BOOST_TEST(!future.cancel());
  busy.open();
  pool.wait_idle();
  BOOST_TEST(outcome(future) == "cancelled");
  BOOST_TEST(events.text() == "dropped");
}

EVERY_QUEUE_TEST_CASE(cancelling_behind_blocked_workers_leaks_neither_room_nor_memory) {
  if (!queue.frees_at_once) return;
  const auto pool = queue.make({.core_threads = 1, .queue_capacity = 2});
  const gate busy;
  busy.occupy(*pool);
  auto ahead = pool->submit(nothing);
  const tidepool::task_options timed{.deadline = std::chrono::steady_clock::now() + std::chrono::hours(1)};
  BOOST_TEST(keeps_memory_flat([&] {
    pool->submit(nothing).cancel();
    pool->submit(timed, nothing).cancel();
  }));
  BOOST_TEST(pool->stats().rejected == 0U);
  BOOST_TEST(pool->stats().queued == 1U);
  busy.open();
  BOOST_TEST(outcome(ahead) == "ok");
}

EVERY_QUEUE_TEST_CASE(cancel_is_true_exactly_when_the_task_never_runs) {
  std::atomic<std::size_t> ran{0};
  std::size_t cancelled = 0;
  const auto pool = queue.make({.core_threads = 2});
  for (int i = 0; i < 500; ++i) {
    auto future = pool->submit([&] { ++ran; });
    if (i % 4 == 0) std::this_thread::yield();
    const bool never_starts = future.cancel();
    cancelled += never_starts ? 1U : 0U;
    BOOST_TEST_REQUIRE(outcome(future) == (never_starts ? "cancelled" : "ok"));
  }
  pool->wait_idle();
  BOOST_TEST(ran + cancelled == 500U);
  BOOST_TEST(pool->stats().cancelled == cancelled);
  BOOST_TEST(balanced(pool->stats()));
}

BOOST_AUTO_TEST_CASE(cancellation_that_races_completion_completes_once) {
  thread_pool pool(2);
  for (int i = 0; i < 500; ++i) {
    async_submission submission(pool, nothing, {.abandon_on_cancel = i % 2 == 0});
    if (i % 3 == 0) std::this_thread::yield();
    submission.cancel();
    const std::string result = submission.outcome();
    BOOST_TEST_REQUIRE((result == "ok" || result == "cancelled"), result);
  }
  pool.wait_idle();
  BOOST_TEST(balanced(pool.stats()));
}

BOOST_AUTO_TEST_CASE(a_completion_never_runs_inside_emit_or_the_initiating_call) {
  boost::asio::cancellation_signal signal;
  const journal events;
  thread_pool pool({.core_threads = 1, .queue_capacity = 1});
  post(pool, [&] {
    pool.async_submit(nothing, boost::asio::bind_cancellation_slot(signal.slot(), events));
    pool.async_submit(nothing, events);
    signal.emit(cancellation_type::terminal);
    events.note("returned");
  });
  BOOST_TEST(events.await(3) == "returned rejected cancelled");
}

BOOST_AUTO_TEST_SUITE_END()
