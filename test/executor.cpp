// SPDX-License-Identifier: BSL-1.0
// What the executors promise beyond asio::thread_pool's, which drop_in.cpp covers.
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/outcome.hpp"

#include <tidepool.hpp>

#include <boost/asio.hpp>
#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <type_traits>
#include <utility>

BOOST_AUTO_TEST_SUITE(executor_tests)

namespace asio = boost::asio;
namespace execution = asio::execution;
using tidepool::thread_pool;
using executor = thread_pool::executor_type;
using task_executor = decltype(std::declval<thread_pool&>().get_task_executor());

static_assert(std::same_as<executor, tidepool::basic_thread_pool<tidepool::priority_queue>::executor_type>);
static_assert(std::is_trivially_copyable_v<executor>);
static_assert(execution::is_executor<task_executor>::value);
static_assert(!asio::can_query<task_executor, execution::context_t>::value);
static_assert(!std::is_convertible_v<task_executor, asio::any_io_executor>);

template <class Pool>
concept can_be_run = requires(Pool& pool) { pool.run(); } || requires(Pool& pool) { pool.run_one(); } ||
                     requires(Pool& pool) { pool.restart(); };
static_assert(can_be_run<asio::io_context> && !can_be_run<thread_pool>);

template <class Executor>
bool stored_inside(const asio::any_io_executor& any) {
  const void* const target = any.target<Executor>();
  return target != nullptr && std::less_equal<const void*>()(&any, target) &&
         std::less<const void*>()(target, &any + 1);
}

BOOST_AUTO_TEST_CASE(any_io_executor_stores_it_without_allocating) {
  thread_pool pool(1);
  using tracked = decltype(asio::prefer(pool.get_executor(), execution::outstanding_work.tracked));
  const asio::any_io_executor any = pool.get_executor();
  BOOST_TEST(stored_inside<executor>(any));
  BOOST_TEST(stored_inside<tracked>(asio::prefer(any, execution::outstanding_work.tracked)));
}

BOOST_AUTO_TEST_CASE(occupancy_is_the_most_threads) {
  thread_pool pool({.core_threads = 1, .max_threads = 5});
  BOOST_TEST(asio::query(pool.get_executor(), execution::occupancy) == 5U);
}

BOOST_AUTO_TEST_CASE(work_follows_a_tracked_executor_through_copies_and_moves) {
  thread_pool first(1);
  thread_pool second(1);
  {
    auto held = asio::require(first.get_executor(), execution::outstanding_work.tracked);
    auto other = asio::require(second.get_executor(), execution::outstanding_work.tracked);
    first.shutdown();
    second.shutdown();
    auto copy = held;
    const auto moved = std::move(held);
    BOOST_TEST((first.state() == tidepool::run_state::shutdown));
    BOOST_TEST((second.state() == tidepool::run_state::shutdown));
    other = copy;
    BOOST_TEST(second.await_termination(support::patience));
    copy = std::move(other);
    BOOST_TEST(asio::post(moved, asio::use_future(support::answer)).get() == 42);
  }
  BOOST_TEST(first.await_termination(support::patience));
}

BOOST_AUTO_TEST_CASE(blocking_always_throws_on_a_stopped_pool) {
  const support::journal log;
  thread_pool pool(1);
  pool.stop();
  const auto always = asio::require(pool.get_executor(), execution::blocking.always);
  BOOST_TEST(support::outcome_of_call([&] { always.execute(log.noting("ran")); }) == "shut_down");
  BOOST_TEST(log.text() == "");
}

BOOST_AUTO_TEST_CASE(stop_releases_a_caller_of_blocking_always) {
  const support::journal log;
  thread_pool pool(1);
  const support::gate gate;
  gate.occupy(pool);
  const auto always = asio::require(pool.get_executor(), execution::blocking.always);
  const std::jthread caller(
      [&] { log.note(support::outcome_of_call([&] { always.execute(log.noting("ran")); })); });
  BOOST_TEST(support::eventually([&] { return pool.stats().queued_handlers == 1; }));
  pool.stop();
  gate.open();
  BOOST_TEST(log.await() == "shut_down");
}

BOOST_AUTO_TEST_CASE(a_throwing_handler_reaches_on_error_and_the_strand_goes_on) {
  const support::journal log;
  thread_pool pool({.core_threads = 1, .on_error = log});
  const auto strand = asio::make_strand(pool);
  asio::post(pool, [&] {
    asio::dispatch(pool, support::boom);
    log.note("dispatched");
    asio::post(strand, support::boom);
    asio::post(strand, log.noting("next"));
  });
  pool.join();
  BOOST_TEST(log.text() == "boom dispatched boom next");
}

/// Checks that it arrives whole, aligned and in its turn.
template <std::size_t Words, std::size_t Alignment>
struct alignas(Alignment) numbered_function {
  numbered_function(std::size_t number, std::size_t& count) : intact(&count) { words.fill(number); }

  void operator()() const {
    const bool aligned = reinterpret_cast<std::uintptr_t>(this) % Alignment == 0;
    if (aligned && std::ranges::count(words, *intact) == Words) ++*intact;
  }

  std::array<std::size_t, Words> words{};
  std::size_t* intact;
};

BOOST_AUTO_TEST_CASE(a_strand_keeps_a_stream_of_functions_of_every_size_whole_and_in_order) {
  thread_pool pool(2);
  const auto strand = asio::make_strand(pool);
  std::size_t sent = 0;
  std::size_t intact = 0;
  const auto send = [&]<std::size_t... Words>(std::index_sequence<Words...> /*sizes*/) {
    (asio::post(strand, numbered_function<Words, 8>(sent++, intact)), ...);
    asio::post(strand, numbered_function<1, 64>(sent++, intact));
  };
  // Around the largest that the pool's own memory takes.
  for (int round = 0; round < 2000; ++round) send(std::index_sequence<1, 2, 57, 58, 59, 60, 61, 600>());
  pool.join();
  BOOST_TEST(intact == sent);
}

BOOST_AUTO_TEST_CASE(a_full_pool_refuses_the_task_executor_and_never_the_other) {
  const support::journal log;
  thread_pool pool({.core_threads = 1, .queue_capacity = 1});
  const support::gate gate;
  gate.occupy(pool);
  const auto post_task = [&] { asio::post(pool.get_task_executor(), log.noting("ran")); };
  BOOST_TEST(support::outcome_of_call(post_task) == "ok");
  BOOST_TEST(support::outcome_of_call(post_task) == "rejected");
  asio::post(pool, log.noting("ran"));
  gate.open();
  BOOST_TEST(support::counters_at_rest(pool) == "submitted=3 completed=2 rejected=1");
  BOOST_TEST(log.text() == "ran ran");
  pool.shutdown();
  BOOST_TEST(support::outcome_of_call(post_task) == "shut_down");
}

BOOST_AUTO_TEST_CASE(the_task_executor_queues_even_on_a_worker) {
  const support::journal log;
  thread_pool pool(1);
  pool.execute([&] {
    asio::dispatch(pool.get_task_executor(), [&, move_only = std::make_unique<int>()] { log.note("inner"); });
    log.note("outer");
  });
  pool.join();
  BOOST_TEST(log.text() == "outer inner");
}

BOOST_AUTO_TEST_CASE(task_executors_are_equal_if_their_pools_are) {
  thread_pool pool(1);
  thread_pool other(1);
  BOOST_TEST((pool.get_task_executor() == pool.get_task_executor()));
  BOOST_TEST((pool.get_task_executor() != other.get_task_executor()));
}

BOOST_AUTO_TEST_SUITE_END()
