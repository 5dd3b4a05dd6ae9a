// SPDX-License-Identifier: BSL-1.0
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/queues.hpp"
#include "support/submission.hpp"

#include <tidepool.hpp>

#include <boost/test/unit_test.hpp>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>

#ifdef __linux__
#include <pthread.h>
#include <sched.h>

#include <array>
#include <csignal>
#include <ctime>
#endif

BOOST_AUTO_TEST_SUITE(threads_tests)

using namespace support;
using namespace std::chrono_literals;
using tidepool::thread_pool;

namespace {

/// A thread factory that throws on the calls, counted from 1, that `fails` picks.
auto factory_failing(std::function<bool(int)> fails) {
  return [fails = std::move(fails), calls = std::make_shared<std::atomic<int>>(0)](
             const std::string&, std::function<void()> body) {
    if (fails(++*calls)) throw std::system_error(make_error_code(std::errc::resource_unavailable_try_again));
    return std::thread(std::move(body));
  };
}

/// A thread type of the user's own, which notes how the pool lets go of it.
struct own_thread {
  void join() {
    thread.join();
    events.note("joined");
  }
  void detach() {
    thread.detach();
    events.note("detached");
  }
  [[nodiscard]] bool joinable() const { return thread.joinable(); }
  std::thread thread;
  journal events;
};

}  // namespace

BOOST_AUTO_TEST_CASE(the_factory_names_and_makes_every_worker) {
  const journal events;
  {
    thread_pool pool({.name = "db",
                      .core_threads = 2,
                      .thread_factory = [events](const std::string& name, std::function<void()> body) {
                        events.note(name);
                        return own_thread{std::thread(std::move(body)), events};
                      }});
    const gate busy;
    busy.occupy(pool, 2);
  }
  const std::string text = events.text();
  BOOST_TEST((text == "db-0 db-1 joined joined" || text == "db-1 db-2 joined joined"), text);
}

BOOST_AUTO_TEST_CASE(the_factory_may_look_at_the_pool) {
  const journal seen;
  thread_pool pool({.core_threads = 1, .thread_factory = [&](const std::string&, std::function<void()> body) {
                      seen.note(pool.options().name + std::to_string(pool.stats().completed));
                      return std::jthread(std::move(body));
                    }});
  BOOST_TEST(outcome(pool.submit(nothing)) == "ok");
  BOOST_TEST(seen.text() == "tidepool0");
}

EVERY_QUEUE_TEST_CASE(with_no_worker_a_failed_start_fails_the_task) {
  for (const std::size_t core : {0U, 1U}) {
    const auto pool = queue.make({.core_threads = core,
                                  .thread_factory = factory_failing([](int call) { return call <= 4; }),
                                  .on_error = journal()});
    BOOST_TEST(outcome(pool->submit(nothing)) == "thread_start_failed");
    BOOST_TEST(pool->stats().threads == 0U);
    BOOST_TEST(pool->stats().threads_started == 0U);
    BOOST_TEST(counters_at_rest(*pool) == "submitted=1 rejected=1");
    BOOST_TEST(eventually([&] { return outcome(pool->submit(nothing)) == "ok"; }));
  }
}

BOOST_AUTO_TEST_CASE(every_way_in_reports_a_failed_start) {
  thread_pool pool({.core_threads = 1,
                    .thread_factory = factory_failing([](int) { return true; }),
                    .on_error = journal()});
  BOOST_TEST(outcome_of_call([&] { pool.execute(nothing); }) == "thread_start_failed");
  BOOST_TEST(async_submission(pool, nothing).outcome() == "thread_start_failed");
  const journal ran;
  auto function = ran.noting("intact");
  const auto refusal = pool.try_execute(std::move(function));
  BOOST_TEST(outcome(refusal) == "thread_start_failed");
  function();  // NOLINT(*-use-after-move)
  BOOST_TEST(ran.text() == "intact");
}

EVERY_QUEUE_TEST_CASE(with_a_worker_a_failed_start_queues_where_there_is_room) {
  for (const std::size_t capacity : {0U, 1U}) {
    const auto pool = queue.make({.core_threads = 2,
                                  .queue_capacity = capacity,
                                  .thread_factory = factory_failing([](int call) { return call > 1; }),
                                  .on_error = journal()});
    const gate busy;
    busy.occupy(*pool);
    auto second = pool->submit(nothing);
    busy.open();
    BOOST_TEST(outcome(second) == (capacity == 0 ? "thread_start_failed" : "ok"));
    BOOST_TEST(counters_at_rest(*pool) ==
               (capacity == 0 ? "submitted=2 completed=1 rejected=1" : "submitted=2 completed=2"));
    BOOST_TEST(pool->stats().threads_started == 1U);
  }
}

BOOST_AUTO_TEST_CASE(a_handler_outlasts_a_failed_start) {
  thread_pool pool({.core_threads = 1,
                    .thread_factory = factory_failing([](int call) { return call == 1; }),
                    .on_error = journal()});
  const journal ran;
  post(pool, ran.noting("handler"));
  BOOST_TEST(ran.await() == "handler");
}

BOOST_AUTO_TEST_CASE(a_failed_start_at_any_call_loses_nothing) {
  for (int failing = 1; failing <= 5; ++failing) {
    thread_pool pool({.core_threads = 2,
                      .max_threads = 4,
                      .queue_capacity = 2,
                      .thread_factory = factory_failing([failing](int call) { return call == failing; }),
                      .on_error = journal()});
    const gate busy;
    std::size_t accepted = 0;
    for (int i = 0; i < 10; ++i) accepted += pool.try_execute(busy.task()) ? 0U : 1U;
    BOOST_TEST(accepted == 6U);
    busy.open();
    BOOST_TEST(counters_at_rest(pool) == "submitted=10 completed=6 rejected=4");
    BOOST_TEST(busy.arrivals() == accepted);
    BOOST_TEST(pool.stats().threads_started == 4U);
  }
}

BOOST_AUTO_TEST_CASE(a_thread_whose_start_hook_throws_runs_nothing) {
  const journal errors;
  const journal ran;
  thread_pool pool(
      {.core_threads = 1, .on_thread_start = boom, .on_thread_stop = ran.noting("stop"), .on_error = errors});
  BOOST_TEST(outcome(pool.submit(ran.noting("task"))) == "thread_start_failed");
  BOOST_TEST(mentions(errors.await(), "boom"));
  BOOST_TEST(counters_at_rest(pool) == "submitted=1 rejected=1");
  pool.join();
  BOOST_TEST(ran.text() == "");
}

BOOST_AUTO_TEST_CASE(a_task_whose_threads_start_hook_throws_goes_to_another_worker) {
  std::atomic<int> starts{0};
  const journal errors;
  thread_pool pool(
      {.core_threads = 2, .on_thread_start = [&] { ++starts > 1 ? boom() : nothing(); }, .on_error = errors});
  const gate busy;
  busy.occupy(pool);
  auto queued = pool.submit(nothing);
  BOOST_TEST(mentions(errors.await(), "boom"));
  busy.open();
  BOOST_TEST(outcome(queued) == "ok");
}

BOOST_AUTO_TEST_CASE(no_thread_outlives_its_pool) {
  std::atomic<int> alive{0};
  for (int round = 0; round < 20; ++round) {
    {
      thread_pool pool({.core_threads = 1, .max_threads = 4, .queue_capacity = 0, .keep_alive = 0s});
      const gate busy;
      for (int i = 0; i < 4; ++i) {
        pool.execute([&, block = busy.task()] {
          ++alive;
          thread_local const auto at_thread_exit = on_destruction([&] { --alive; });
          block();
        });
      }
      BOOST_TEST(busy.reached_by(4));
    }
    BOOST_TEST(alive == 0);
  }
}

#ifdef __linux__

namespace {

std::string thread_name() {
  std::array<char, 16> name{};
  ::pthread_getname_np(::pthread_self(), name.data(), name.size());
  return name.data();
}

int allowed_cpus() {
  cpu_set_t cpus;
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

void pin_to_this_cpu() {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &cpus);
  ::sched_setaffinity(0, sizeof cpus, &cpus);
}

void block_signal(int number) {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

std::string blocked_user_signals() {
  sigset_t signals;
  ::pthread_sigmask(SIG_BLOCK, nullptr, &signals);
  return std::string(::sigismember(&signals, SIGUSR1) != 0 ? "USR1" : "") +
         (::sigismember(&signals, SIGUSR2) != 0 ? "USR2" : "");
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_long_name_is_cut_and_keeps_its_number) {
  const std::string name = thread_pool({.name = "db", .core_threads = 1}).submit(thread_name).get();
  BOOST_TEST_REQUIRE(name.size() == 4U);
  BOOST_TEST(name.starts_with("db-"));
  BOOST_TEST(
      thread_pool({.name = "abcdefghijklmnopqrstuvwxyz", .core_threads = 1}).submit(thread_name).get() ==
      "abcdefghijklm" + name.substr(2));
}

BOOST_AUTO_TEST_CASE(workers_take_the_creators_signal_mask) {
  std::unique_ptr<thread_pool> pool;
  std::jthread([&] {
    block_signal(SIGUSR1);
    pool = std::make_unique<thread_pool>(1);
  }).join();
  std::string workers;
  std::string submitters;
  std::jthread([&] {
    block_signal(SIGUSR2);
    workers = pool->submit(blocked_user_signals).get();
    submitters = blocked_user_signals();
  }).join();
  BOOST_TEST(workers == "USR1");
  BOOST_TEST(submitters == "USR2");
}

BOOST_AUTO_TEST_CASE(workers_take_the_creators_affinity) {
  thread_pool pool(1);
  int workers = 0;
  int submitters = 0;
  std::jthread([&] {
    pin_to_this_cpu();
    workers = pool.submit(allowed_cpus).get();
    submitters = allowed_cpus();
  }).join();
  BOOST_TEST(workers == allowed_cpus());
  BOOST_TEST(submitters == 1);
}

BOOST_AUTO_TEST_CASE(available_cpus_is_within_the_affinity_mask) {
  BOOST_TEST(tidepool::available_cpus() >= 1U);
  BOOST_TEST(tidepool::available_cpus() <= static_cast<std::size_t>(allowed_cpus()));
}

BOOST_AUTO_TEST_CASE(an_idle_worker_neither_spins_nor_polls) {
  thread_pool pool(1);
  const auto worker = pool.submit(::pthread_self).get();
  clockid_t clock{};
  BOOST_TEST_REQUIRE(::pthread_getcpuclockid(worker, &clock) == 0);
  const auto cpu_time = [&] {
    timespec time{};
    ::clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  BOOST_TEST(eventually([&] {
    const auto before = cpu_time();
    std::this_thread::sleep_for(100ms);
    return cpu_time() == before;
  }));
}

#endif

BOOST_AUTO_TEST_CASE(threads_that_are_slow_to_end_do_not_pile_up) {
  const gate ending;
  thread_pool pool({.core_threads = 0, .max_threads = 1, .keep_alive = 0ms, .on_thread_stop = ending.task()});
  pool.submit(nothing).get();
  BOOST_TEST(ending.reached_by(1));
  for (int i = 0; i < 200; ++i) {
    pool.submit(nothing).get();
    pool.wait_idle();
  }
  BOOST_TEST(pool.stats().threads_started == 2U);
  ending.open();
  BOOST_TEST(eventually([&] { return pool.stats().threads == 0; }));
}

BOOST_AUTO_TEST_SUITE_END()
