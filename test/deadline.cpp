// SPDX-License-Identifier: BSL-1.0
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/queues.hpp"
#include "support/submission.hpp"

#include <tidepool.hpp>

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/test/unit_test.hpp>

#include <atomic>
#include <chrono>
#include <stop_token>
#include <thread>
#include <vector>

BOOST_AUTO_TEST_SUITE(deadline_tests)

using namespace support;
using namespace std::chrono_literals;
using std::chrono::steady_clock;
using tidepool::task_options;
using tidepool::thread_pool;

namespace {

task_options within(steady_clock::duration time) { return {.deadline = steady_clock::now() + time}; }

}  // namespace

EVERY_QUEUE_TEST_CASE(a_queued_task_expires_while_every_worker_is_busy) {
  const journal errors;
  const auto pool = queue.make({.core_threads = 1, .queue_capacity = 4, .on_error = errors});
  const gate busy;
  const journal seen;
  const auto function = [&]() -> std::function<void()> {
    return [ran = seen.noting("ran"), capture = on_destruction(seen.noting("freed"))] { ran(); };
  };
  busy.occupy(*pool);
  const task_options soon = within(5ms);
  pool->execute(soon, function());
  static_cast<void>(pool->try_execute(soon, function()));
  async_submission submission(*pool, function(), soon);
  auto future = pool->submit(soon, function());
  BOOST_TEST(outcome(future) == "expired");
  BOOST_CHECK(steady_clock::now() >= soon.deadline);
  BOOST_TEST(submission.outcome() == "expired");
  BOOST_TEST(seen.await(4) == "freed freed freed freed");
  if (queue.frees_at_once) BOOST_TEST(eventually([&] { return pool->stats().queued == 0; }));
  busy.open();
  BOOST_TEST(counters_at_rest(*pool) == "submitted=5 completed=1 expired=4");
  BOOST_TEST(errors.text() == "");
}

EVERY_QUEUE_TEST_CASE(the_place_is_free_before_the_expiry_is_visible) {
  if (!queue.frees_at_once) return;
  const auto pool = queue.make({.core_threads = 1, .queue_capacity = 1});
  const gate busy;
  busy.occupy(*pool);
  for (int i = 0; i < 20; ++i) BOOST_TEST(outcome(pool->submit(within(200us), nothing)) == "expired");
}

EVERY_QUEUE_TEST_CASE(a_task_that_is_already_late_never_starts) {
  const auto pool = queue.make({.core_threads = 1});
  for (int with_an_idle_worker = 0; with_an_idle_worker < 2; ++with_an_idle_worker) {
    BOOST_TEST(outcome(pool->submit(within(-1ms), nothing)) == "expired");
    BOOST_TEST(outcome(pool->submit({.deadline = steady_clock::time_point::min()}, nothing)) == "expired");
    pool->prestart_core_threads();
  }
  BOOST_TEST(counters_at_rest(*pool) == "submitted=4 expired=4");
}

BOOST_AUTO_TEST_CASE(the_caller_does_not_run_a_late_task) {
  thread_pool pool({.core_threads = 1, .queue_capacity = 0, .on_full = tidepool::reject::caller_runs});
  const gate busy;
  busy.occupy(pool);
  BOOST_TEST(outcome(pool.submit(within(-1ms), nothing)) == "expired");
}

EVERY_QUEUE_TEST_CASE(an_earlier_deadline_behind_a_later_one_is_kept) {
  const auto pool = queue.make({.core_threads = 1});
  const gate busy;
  busy.occupy(*pool);
  auto far = pool->submit({.deadline = steady_clock::time_point::max() - 1ns}, nothing);
  auto later = pool->submit(within(1h), nothing);
  BOOST_TEST(outcome(pool->submit(within(2ms), nothing)) == "expired");
  busy.open();
  BOOST_TEST(outcome(later) == "ok");
  BOOST_TEST(outcome(far) == "ok");
  BOOST_TEST(pool->close(patience));
}

EVERY_QUEUE_TEST_CASE(a_deadline_is_kept_behind_any_number_of_later_submissions) {
  // More than the pool keeps unsorted.
  const auto pool = queue.make({.core_threads = 1, .queue_capacity = 20000});
  const gate busy;
  busy.occupy(*pool);
  const task_options soon = within(20ms);
  for (int i = 0; i < 20000; ++i) pool->execute(i % 2000 == 0 ? soon : within(1h), nothing);
  BOOST_TEST(eventually([&] { return pool->stats().expired == 10; }));
  busy.open();
  BOOST_TEST(counters_at_rest(*pool) == "submitted=20001 completed=19991 expired=10");
}

BOOST_AUTO_TEST_CASE(a_result_goes_with_a_handler_that_is_destroyed_unrun) {
  const journal seen;
  thread_pool pool(1);
  pool.prestart_core_threads();
  {
    boost::asio::io_context home;
    const auto make = [&] { return on_destruction(seen.noting("freed")); };
    pool.async_submit(within(1h), make,
                      boost::asio::bind_executor(home, [](const std::exception_ptr&, const auto&) {}));
    pool.wait_idle();
    BOOST_TEST(seen.text() == "");
  }
  BOOST_TEST(seen.text() == "freed");
}

BOOST_AUTO_TEST_CASE(a_deadline_does_not_touch_a_running_task) {
  thread_pool pool(1);
  BOOST_TEST(eventually([&] {
    const task_options soon = within(5ms);
    auto future = pool.submit(soon, [&](const std::stop_token& token) {
      std::this_thread::sleep_until(soon.deadline + 5ms);
      if (token.stop_requested()) boom();
    });
    const std::string result = outcome(future);
    BOOST_TEST((result == "ok" || result == "expired"), result);
    return result != "expired";
  }));
}

EVERY_QUEUE_TEST_CASE(a_waiter_expires_too) {
  const auto pool = queue.make({.core_threads = 1, .queue_capacity = 0, .on_full = tidepool::reject::wait});
  const gate busy;
  busy.occupy(*pool);
  BOOST_TEST(async_submission(*pool, nothing, within(2ms)).outcome() == "expired");
  BOOST_TEST(outcome(pool->submit(within(2ms), nothing)) == "expired");
  pool->execute(within(2ms), nothing);
  BOOST_TEST(pool->stats().waiting == 0U);
  busy.open();
  BOOST_TEST(counters_at_rest(*pool) == "submitted=4 completed=1 expired=3");
}

BOOST_AUTO_TEST_CASE(an_expiry_makes_room_for_a_waiter) {
  thread_pool pool({.core_threads = 1, .queue_capacity = 1, .on_full = tidepool::reject::wait});
  const gate busy;
  busy.occupy(pool);
  auto late = pool.submit(within(5ms), nothing);
  auto admitted = pool.submit(nothing);
  BOOST_TEST(outcome(late) == "expired");
  busy.open();
  BOOST_TEST(outcome(admitted) == "ok");
}

BOOST_AUTO_TEST_CASE(deadlines_hold_in_a_paused_pool_and_during_shutdown) {
  thread_pool pool(1);
  pool.pause();
  BOOST_TEST(outcome(pool.submit(within(2ms), nothing)) == "expired");
  pool.resume();
  const gate busy;
  busy.occupy(pool);
  auto late = pool.submit(within(5ms), nothing);
  pool.shutdown();
  BOOST_TEST(outcome(late) == "expired");
}

EVERY_QUEUE_TEST_CASE(expiry_that_races_start_and_cancellation_completes_once) {
  std::atomic<std::size_t> ran{0};
  const auto pool = queue.make({.core_threads = 2});
  std::vector<tidepool::future<void>> futures;
  for (int i = 0; i < 300; ++i) {
    futures.push_back(pool->submit(within(i % 50 * 4us), [&] { ++ran; }));
    if (i % 3 == 0) futures[futures.size() / 2].cancel();
  }
  std::size_t succeeded = 0;
  std::size_t expired = 0;
  for (auto& future : futures) {
    const std::string result = outcome(future);
    succeeded += result == "ok" ? 1U : 0U;
    expired += result == "expired" ? 1U : 0U;
  }
  pool->wait_idle();
  BOOST_TEST(ran == succeeded);
  BOOST_TEST(pool->stats().expired == expired);
  BOOST_TEST(pool->stats().cancelled == 300 - succeeded - expired);
}

BOOST_AUTO_TEST_SUITE_END()
