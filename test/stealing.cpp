// SPDX-License-Identifier: BSL-1.0
// What is particular to work_stealing_queue.
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/submission.hpp"

#include <tidepool.hpp>

#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <boost/test/unit_test.hpp>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

BOOST_AUTO_TEST_SUITE(stealing_tests)

using namespace support;
using namespace std::chrono_literals;
using std::chrono::steady_clock;
using stealing_pool = tidepool::basic_thread_pool<tidepool::work_stealing_queue>;

BOOST_AUTO_TEST_CASE(a_workers_deque_holds_1024_tasks_outside_the_capacity) {
  stealing_pool pool({.core_threads = 1, .queue_capacity = 5});
  const auto fill = [&] {
    int accepted = 0;
    while (!pool.try_execute(nothing)) ++accepted;
    return accepted;
  };
  BOOST_TEST(pool.submit(fill).get() == 1024 + 5);
  BOOST_TEST(counters_at_rest(pool) == "submitted=1031 completed=1030 rejected=1");
}

BOOST_AUTO_TEST_CASE(work_stealing_runs_an_awaited_task_at_once) {
  stealing_pool pool({.core_threads = 1, .max_threads = 4});
  const auto here = [] { return std::this_thread::get_id(); };
  BOOST_TEST(pool.submit([&] { return pool.submit(here).get() == here(); }).get());
  BOOST_TEST(pool.stats().largest_threads == 1U);
}

BOOST_AUTO_TEST_CASE(a_busy_workers_deque_is_stolen_from_by_every_core_thread) {
  stealing_pool pool(4);
  const gate busy;
  pool.execute([&, block = busy.task()] {
    for (int i = 0; i < 3; ++i) pool.execute(block);
    block();
  });
  BOOST_TEST(busy.reached_by(4));
}

/// Has a task wait for a child that the other worker has stolen.
void await_stolen_child(tidepool::thread_pool& pool, const std::function<void()>& child) {
  pool.submit([&] {
        latch stolen;
        auto done = pool.submit([&] {
          stolen.count_down();
          child();
        });
        stolen.wait();
        done.get();
      })
      .get();
}

BOOST_AUTO_TEST_CASE(a_helping_waiter_runs_what_its_busy_child_submits) {
  stealing_pool pool({.core_threads = 2}, {.help_while_waiting = true});
  await_stolen_child(pool, [&] {
    for (int i = 0; i < 100; ++i) {
      const auto ran = std::make_shared<latch>();
      const auto task = [ran] { ran->count_down(); };
      i % 2 == 0 ? pool.execute(task) : static_cast<void>(pool.submit(task));
      ran->wait();
    }
  });
  pool.wait_idle();
  BOOST_TEST(pool.stats().completed == 102U);
}

BOOST_AUTO_TEST_CASE(by_default_a_waiter_runs_no_other_task) {
  stealing_pool pool(2);
  latch waiter_went_on;
  await_stolen_child(pool, [&] { pool.execute([&] { waiter_went_on.wait(); }); });
  waiter_went_on.count_down();
  pool.wait_idle();
  BOOST_TEST(pool.stats().completed == 3U);
}

BOOST_AUTO_TEST_CASE(a_helping_waiter_makes_way_for_a_handler) {
  stealing_pool pool({.core_threads = 2, .max_threads = 3}, {.help_while_waiting = true});
  latch helped;
  bool in_time = false;
  std::atomic<bool> handled = false;
  const std::function<void()> link = [&] {
    if (!handled) pool.execute(link);
  };
  await_stolen_child(pool, [&] {
    pool.execute([&] { helped.count_down(), link(); });
    helped.wait();
    boost::asio::post(pool, [&] { handled = true; });
    in_time = eventually([&] { return handled.load(); });
    handled = true;
  });
  BOOST_TEST(in_time);
  pool.join();
}

BOOST_AUTO_TEST_CASE(a_helping_waiter_goes_on_if_no_thread_can_come_for_a_handler) {
  latch helped;
  stealing_pool pool({.core_threads = 2}, {.help_while_waiting = true});
  await_stolen_child(pool, [&] {
    boost::asio::post(pool, nothing);
    pool.execute([&] { helped.count_down(); });
    helped.wait();
  });
  pool.join();
  BOOST_TEST(pool.stats().completed == 3U);
}

BOOST_AUTO_TEST_CASE(a_busy_helper_does_not_keep_a_deep_waiter_from_its_scheduled_task) {
  stealing_pool pool({.core_threads = 2}, {.help_while_waiting = true});
  latch is_deep;
  latch helped;
  std::atomic<bool> ran = false;
  const std::function<void()> link = [&] {
    if (!ran) pool.execute(link);
  };
  // So deep, a waiter takes no task but its own.
  const std::function<void(std::size_t)> descend = [&](std::size_t levels) {
    if (levels != 0) return pool.submit([&] { descend(levels - 1); }).get();
    is_deep.count_down();
    helped.wait();
    tidepool::schedule_after(pool, 1ms, [&] { ran = true; }).get();
  };
  pool.execute([&] {
    auto child = pool.submit([&] { descend(tidepool::max_nesting / 2); });
    is_deep.wait();
    pool.execute([&] { helped.count_down(), link(); });
    child.get();
  });
  BOOST_TEST(eventually([&] { return ran.load(); }));
  ran = true;
  pool.join();
}

BOOST_AUTO_TEST_CASE(a_waiting_handler_is_not_failed_while_a_helper_can_run_its_task) {
  for (int round = 0; round < 20; ++round) {
    stealing_pool pool({.core_threads = 2}, {.help_while_waiting = true});
    const journal log;
    latch started;
    pool.execute([&] {
      started.count_down();
      // The handler's task and a due one wait by then.
      static_cast<void>(eventually([&] { return pool.stats().queued == 2; }));
      pool.execute(nothing);
      tidepool::schedule_after(pool, 1h, nothing).wait();
    });
    started.wait();
    boost::asio::post(pool, [&] {
      const auto due = tidepool::schedule_after(pool, 0ms, nothing);
      log.note(outcome_of_call([&] { pool.submit(nothing).get(); }));
    });
    BOOST_TEST(log.await() == "ok");
    pool.stop();
    pool.join();
  }
}

BOOST_AUTO_TEST_CASE(a_helper_with_an_overdue_schedule_lets_in_a_submitter_that_waits_for_room) {
  stealing_pool pool({.core_threads = 2, .queue_capacity = 0, .on_full = tidepool::reject::wait},
                     {.help_while_waiting = true});
  tidepool::future<void> schedule;
  latch overdue;
  std::atomic<bool> admitted = false;
  bool in_time = false;
  await_stolen_child(pool, [&] {
    schedule = tidepool::schedule_at_fixed_rate(pool, 0ms, 1ns, [&, first = true]() mutable {
      if (std::exchange(first, false)) overdue.count_down();
    });
    overdue.wait();
    std::thread([&] { pool.async_submit([&] { admitted = true; }, boost::asio::detached); }).join();
    in_time = eventually([&] { return admitted.load(); });
  });
  BOOST_TEST(in_time);
  pool.join();
}

BOOST_AUTO_TEST_CASE(what_cancelled_children_leave_in_a_deque_refuses_no_lone_caller) {
  stealing_pool pool({.core_threads = 1, .queue_capacity = 0});
  const auto parent = [&] {
    for (int i = 0; i < 20; ++i) pool.submit(nothing).cancel();
  };
  int refused = 0;
  for (int round = 0; round < 2000; ++round) refused += outcome(pool.submit(parent)) == "rejected" ? 1 : 0;
  BOOST_TEST(refused == 0);
}

BOOST_AUTO_TEST_CASE(an_endless_chain_in_a_deque_lets_in_a_submitter_that_waits_for_room) {
  std::atomic<bool> admitted = false;
  stealing_pool pool({.core_threads = 1, .queue_capacity = 0, .on_full = tidepool::reject::wait});
  const std::function<void()> link = [&] {
    if (!admitted) pool.execute(link);
  };
  pool.execute(link);
  pool.async_submit([&] { admitted = true; }, boost::asio::detached);
  BOOST_TEST(eventually([&] { return admitted.load(); }));
  admitted = true;
  pool.join();
}

BOOST_AUTO_TEST_CASE(an_endless_chain_in_a_deque_starves_nothing) {
  for (const bool with_futures : {false, true}) {
    stealing_pool pool(1);
    int others = 0;
    const auto other = [&] { ++others; };
    const std::function<void()> link = [&] {
      if (others != 3) with_futures ? static_cast<void>(pool.submit(link)) : pool.execute(link);
    };
    pool.submit([&] { pool.execute(other), link(); }).get();
    pool.execute(other);
    boost::asio::post(pool, other);
    pool.join();
    BOOST_TEST(others == 3);
  }
}

BOOST_AUTO_TEST_CASE(children_go_before_outside_tasks_while_submitters_wait_for_room) {
  stealing_pool pool({.core_threads = 1, .queue_capacity = 100, .on_full = tidepool::reject::wait});
  int refused = 0;
  const auto parent = [&] {
    for (int i = 0; i < 4; ++i) refused += pool.try_execute(nothing) ? 1 : 0;
  };
  pool.pause();
  for (int i = 0; i < 3000; ++i) pool.async_submit(parent, boost::asio::detached);
  pool.join();
  BOOST_TEST(refused == 0);
  BOOST_TEST(pool.stats().completed == 15'000U);
}

BOOST_AUTO_TEST_CASE(a_thief_takes_from_each_deque_in_turn) {
  latch both_taken(2);
  stealing_pool pool(3);
  const gate owners;
  const gate thief;
  const journal stolen;
  pool.prestart_core_threads();
  thief.occupy(pool);
  for (const char* name : {"a", "b"}) {
    pool.execute([&, name, block = owners.task()] {
      both_taken.count_down();
      both_taken.wait();
      for (int i = 0; i < 2; ++i) pool.execute(stolen.noting(name));
      block();
    });
  }
  BOOST_TEST_REQUIRE(owners.reached_by(2));
  thief.open();
  const std::string order = stolen.await(4);
  BOOST_TEST((order == "a b a b" || order == "b a b a"), order);
}

BOOST_AUTO_TEST_CASE(tasks_in_a_deque_can_be_cancelled_expire_and_be_returned) {
  stealing_pool pool(1);
  const gate busy;
  std::vector<tidepool::future<void>> children;
  pool.execute([&, block = busy.task()] {
    children.push_back(pool.submit(nothing));
    children.push_back(pool.submit({.deadline = steady_clock::now() + 1ms}, nothing));
    children.push_back(pool.submit(nothing));
    block();
  });
  BOOST_TEST_REQUIRE(busy.reached_by(1));
  BOOST_TEST(children[0].cancel());
  BOOST_TEST(outcome(children[0]) == "cancelled");
  BOOST_TEST(outcome(children[1]) == "expired");
  BOOST_TEST(pool.shutdown_now().size() == 1U);
  BOOST_TEST(outcome(children[2]) == "discarded");
  busy.open();
  pool.join();
  BOOST_TEST(counters(pool.stats()) == "submitted=4 completed=1 discarded=1 expired=1 cancelled=1");
}

BOOST_AUTO_TEST_SUITE_END()
