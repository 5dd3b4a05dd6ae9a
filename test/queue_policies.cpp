// SPDX-License-Identifier: BSL-1.0
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/queues.hpp"
#include "support/submission.hpp"

#include <tidepool.hpp>

#include <boost/asio/post.hpp>
#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <optional>
#include <string>
#include <thread>
#include <type_traits>
#include <vector>

BOOST_AUTO_TEST_SUITE(queue_policies_tests)

using namespace support;
using namespace std::chrono_literals;
using std::chrono::steady_clock;
using tidepool::basic_thread_pool;
using tidepool::codel_queue;
using tidepool::queued_task;
using tidepool::reject;
using tidepool::thread_pool;

namespace {

using priority_pool = basic_thread_pool<tidepool::priority_queue>;

/// Refuses a task of the priority that it is set to, drops one below zero, and evicts its oldest.
struct picky_queue : lifo_queue {
  explicit picky_queue(int priority = 0) : refused_priority(priority) {}

  void push(queued_task task) {
    if (task.priority() == refused_priority) boom();
    if (task.priority() >= 0) lifo_queue::push(std::move(task));
  }

  std::optional<queued_task> evict() {
    if (!tasks.empty()) std::rotate(tasks.begin(), tasks.begin() + 1, tasks.end());
    return pop();
  }

  int refused_priority;
};

struct without_erase_if {
  void push(queued_task);
  std::optional<queued_task> pop();
};

}  // namespace

static_assert(tidepool::queue_policy<lifo_queue> && tidepool::queue_policy<picky_queue>);
static_assert(!tidepool::queue_policy<without_erase_if> && !tidepool::queue_policy<int>);
static_assert(std::is_move_constructible_v<queued_task> && !std::is_copy_constructible_v<queued_task>);
static_assert(std::is_same_v<priority_pool::executor_type, thread_pool::executor_type>);

EVERY_QUEUE_TEST_CASE(each_policy_keeps_its_order) {
  const auto pool = queue.make({.core_threads = 1});
  const gate busy;
  std::vector<int> expected;
  std::vector<int> ran;
  busy.occupy(*pool);
  for (int i = 0; i < 3000; ++i) {
    expected.push_back(i);
    const auto function = [&ran, i] { ran.push_back(i); };
    i % 3 == 0 ? static_cast<void>(pool->submit(function)) : pool->execute(function);
  }
  busy.open();
  pool->wait_idle();
  if (queue.order == queue_order::lifo) std::ranges::reverse(ran);
  if (queue.order == queue_order::none) std::ranges::sort(ran);
  BOOST_CHECK(ran == expected);
}

BOOST_AUTO_TEST_CASE(first_in_first_out_ignores_priorities_and_deadlines) {
  const journal ran;
  thread_pool pool(1);
  pool.pause();
  pool.execute(ran.noting("a"));
  pool.execute({.priority = 9}, ran.noting("b"));
  pool.execute({.deadline = steady_clock::now() + 1h}, ran.noting("c"));
  pool.execute(ran.noting("d"));
  pool.join();
  BOOST_TEST(ran.text() == "a b c d");
}

BOOST_AUTO_TEST_CASE(priority_then_deadline_then_arrival) {
  const journal ran;
  priority_pool pool(1);
  const auto now = steady_clock::now();
  pool.pause();
  pool.execute({.priority = INT_MIN}, ran.noting("h"));
  pool.execute(ran.noting("f"));
  BOOST_TEST(!pool.try_execute({.deadline = now + 2h}, ran.noting("d")));
  static_cast<void>(pool.submit({.deadline = now + 2h}, ran.noting("e")));
  boost::asio::post(pool.get_task_executor(), ran.noting("g"));
  pool.async_submit({.deadline = now + 1h}, ran.noting("c"), journal());
  pool.async_submit({.priority = 1}, ran.noting("b"), journal());
  static_cast<void>(pool.submit({.priority = INT_MAX}, ran.noting("a")));
  pool.join();
  BOOST_TEST(ran.text() == "a b c d e f g h");
}

BOOST_AUTO_TEST_CASE(discard_oldest_takes_the_oldest_of_the_lowest_priority) {
  const journal ran;
  priority_pool pool({.core_threads = 1, .queue_capacity = 3, .on_full = reject::discard_oldest});
  const gate busy;
  busy.occupy(pool);
  pool.execute({.priority = 5}, ran.noting("high"));
  pool.execute({.priority = 1}, ran.noting("older"));
  pool.execute({.priority = 1, .deadline = steady_clock::now() + 1h}, ran.noting("newer"));
  pool.execute({.priority = 3}, ran.noting("middle"));
  busy.open();
  pool.wait_idle();
  BOOST_TEST(ran.text() == "high middle newer");
}

BOOST_AUTO_TEST_CASE(codel_sheds_a_standing_queue_and_recovers) {
  basic_thread_pool<codel_queue> pool({.core_threads = 1}, codel_queue{.target = 1ms, .interval = 5ms});
  std::vector<tidepool::future<void>> futures(100);
  pool.pause();
  for (auto& future : futures) future = pool.submit([] { std::this_thread::sleep_for(1ms); });
  pool.resume();
  std::size_t shed = 0;
  for (auto& future : futures) shed += outcome(future) == "expired" ? 1U : 0U;
  pool.wait_idle();
  BOOST_TEST(shed > 0U);
  BOOST_TEST(pool.stats().expired == shed);
  BOOST_TEST(pool.stats().completed == futures.size() - shed);
  BOOST_TEST(eventually([&] { return outcome(pool.submit(nothing)) == "ok"; }));
}

BOOST_AUTO_TEST_CASE(codel_lets_a_burst_shorter_than_its_interval_through) {
  basic_thread_pool<codel_queue> pool({.core_threads = 1},
                                      codel_queue{.target = 1ns, .interval = std::chrono::hours::max()});
  pool.pause();
  for (int i = 0; i < 100; ++i) pool.execute(nothing);
  pool.resume();
  BOOST_TEST(counters_at_rest(pool) == "submitted=100 completed=100");
}

BOOST_AUTO_TEST_CASE(codel_settings_have_defaults_and_are_checked) {
  BOOST_CHECK(codel_queue{}.target == 5ms && codel_queue{}.interval == 100ms);
  const auto refusal = [](const codel_queue& settings) {
    return complaint([&] { const basic_thread_pool<codel_queue> pool({}, settings); });
  };
  BOOST_TEST(mentions(refusal({.target = 0ms}), "target is 0"));
  BOOST_TEST(mentions(refusal({.target = -3ms}), "target is -3"));
  BOOST_TEST(mentions(refusal({.interval = 0ms}), "interval is 0"));
  BOOST_TEST(mentions(refusal({.target = 9ms, .interval = 7ms}), "interval is 7"));
}

EVERY_QUEUE_TEST_CASE(a_vast_capacity_is_held_or_refused_by_name) {
  std::string result;
  const std::string message = complaint([&] {
    result = outcome(queue.make({.core_threads = 1, .queue_capacity = tidepool::unbounded})->submit(nothing));
  });
  BOOST_TEST((result == "ok" || mentions(message, std::to_string(tidepool::unbounded))), result + message);
}

BOOST_AUTO_TEST_CASE(a_throw_from_push_fails_that_submission_alone) {
  const journal ran;
  basic_thread_pool<picky_queue> pool({.core_threads = 1, .queue_capacity = 2}, picky_queue(13));
  const gate busy;
  busy.occupy(pool);
  pool.execute(ran.noting("first"));
  BOOST_TEST(outcome_of_call([&] { pool.execute({.priority = 13}, ran.noting("unlucky")); }) == "boom");
  BOOST_TEST(outcome_of_call([&] { pool.submit({.priority = 13}, ran.noting("unlucky")).get(); }) == "boom");
  BOOST_TEST(async_submission(pool, ran.noting("unlucky"), {.priority = 13}).outcome() == "boom");
  pool.execute(ran.noting("second"));
  busy.open();
  pool.wait_idle();
  BOOST_TEST(ran.text() == "second first");
  BOOST_TEST(balanced(pool.stats()), counters(pool.stats()));
}

BOOST_AUTO_TEST_CASE(a_throw_from_push_reaches_a_waiter) {
  basic_thread_pool<picky_queue> pool({.core_threads = 1, .queue_capacity = 1, .on_full = reject::wait},
                                      picky_queue(13));
  const gate busy;
  busy.occupy(pool);
  auto queued = pool.submit(nothing);
  async_submission unlucky(pool, nothing, {.priority = 13});
  async_submission next(pool, nothing);
  BOOST_TEST(queued.cancel());
  BOOST_TEST(unlucky.outcome() == "boom");
  busy.open();
  BOOST_TEST(next.outcome() == "ok");
}

BOOST_AUTO_TEST_CASE(evict_picks_the_victim_and_pop_stands_in_for_it) {
  const auto survivors = [](thread_pool&& pool) {
    const journal ran;
    const gate busy;
    busy.occupy(pool);
    for (const char* name : {"a", "b", "c"}) pool.execute(ran.noting(name));
    busy.open();
    pool.join();
    return ran.text();
  };
  const tidepool::pool_options options{
      .core_threads = 1, .queue_capacity = 2, .on_full = reject::discard_oldest};
  BOOST_TEST(survivors(basic_thread_pool<picky_queue>(options, picky_queue(13))) == "c b");
  BOOST_TEST(survivors(basic_thread_pool<lifo_queue>(options)) == "c a");
  BOOST_TEST(survivors(thread_pool(options)) == "b c");
}

BOOST_AUTO_TEST_CASE(a_task_that_the_policy_drops_is_discarded) {
  basic_thread_pool<picky_queue> pool({.core_threads = 1}, picky_queue(13));
  const gate busy;
  busy.occupy(pool);
  auto dropped = pool.submit({.priority = -1}, nothing);
  pool.execute({.priority = -1}, nothing);
  busy.open();
  BOOST_TEST(outcome(dropped) == "discarded");
  BOOST_TEST(counters_at_rest(pool) == "submitted=3 completed=1 discarded=2");
}

BOOST_AUTO_TEST_CASE(shutdown_now_returns_tasks_by_priority) {
  const journal ran;
  priority_pool pool(1);
  pool.pause();
  for (const int priority : {2, 3, 1})
    pool.execute({.priority = priority}, ran.noting(std::to_string(priority)));
  for (auto& task : pool.shutdown_now()) task();
  BOOST_TEST(ran.text() == "3 2 1");
}

BOOST_AUTO_TEST_SUITE_END()
