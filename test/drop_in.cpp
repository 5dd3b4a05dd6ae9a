// SPDX-License-Identifier: BSL-1.0
// Programs written for asio::thread_pool. Each runs unchanged on it and on tidepool::thread_pool.
#include "support/journal.hpp"
#include "support/sockets.hpp"
#include "support/sync.hpp"
#include "support/tracking_allocator.hpp"

#include <tidepool.hpp>

#include <boost/asio.hpp>
#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

BOOST_AUTO_TEST_SUITE(drop_in_tests)

namespace asio = boost::asio;
namespace execution = asio::execution;
using asio::ip::tcp;
using namespace std::chrono_literals;

using pools = std::tuple<asio::thread_pool, tidepool::thread_pool>;

BOOST_AUTO_TEST_CASE_TEMPLATE(join_waits_for_work_and_for_what_it_posts, Pool, pools) {
  std::atomic<int> ran = 0;
  Pool pool;
  for (int i = 0; i < 100; ++i) asio::post(pool, [&] { asio::defer(pool, [&] { ++ran; }); });
  pool.join();
  BOOST_TEST(ran == 100);
  pool.join();
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_thread_works_at_once, Pool, pools) {
  support::latch together(3);
  std::atomic<int> met = 0;
  Pool pool(3);
  for (int i = 0; i < 3; ++i) {
    asio::post(pool, [&] {
      together.count_down();
      together.wait();
      ++met;
    });
  }
  pool.wait();
  BOOST_TEST(met == 3);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(only_dispatch_on_a_worker_runs_at_once, Pool, pools) {
  const support::journal log;
  Pool pool(1);
  asio::post(pool, [&] {
    asio::post(pool, log.noting("post"));
    asio::defer(pool, log.noting("defer"));
    asio::dispatch(pool, log.noting("dispatch"));
    log.note("return");
  });
  pool.join();
  BOOST_TEST(log.text() == "dispatch return post defer");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(dispatch_to_another_pool_runs_there, Pool, pools) {
  bool moved = false;
  Pool from(1);
  Pool to(1);
  asio::post(from, [&] {
    asio::dispatch(to, [&] {
      moved = to.get_executor().running_in_this_thread() && !from.executor().running_in_this_thread();
    });
  });
  from.join();
  to.join();
  BOOST_TEST(moved);
  BOOST_TEST(!to.get_executor().running_in_this_thread());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_strand_keeps_order, Pool, pools) {
  std::vector<int> order;
  Pool pool(4);
  const auto strand = asio::make_strand(pool);
  for (int i = 0; i < 2000; ++i) asio::post(strand, [&order, i] { order.push_back(i); });
  pool.join();
  BOOST_TEST(order.size() == 2000U);
  BOOST_TEST(std::ranges::is_sorted(order));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_work_guard_holds_join_open, Pool, pools) {
  const support::journal log;
  Pool pool(1);
  auto guard = asio::make_work_guard(pool);
  const std::jthread joiner([&] {
    pool.join();
    log.note("joined");
  });
  for (int i = 0; i < 20; ++i) asio::post(pool, asio::use_future).get();
  log.note("released");
  guard.reset();
  BOOST_TEST(log.await(2) == "released joined");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(stop_leaves_handlers_unrun_until_the_pool_destroys_them, Pool, pools) {
  const support::journal log;
  {
    Pool pool(1);
    asio::post(pool, [&] {
      asio::post(pool, [&, held = support::on_destruction(log.noting("destroyed"))] { log.note("ran"); });
      pool.stop();
      log.note("stopped");
    });
    pool.join();
  }
  BOOST_TEST(log.text() == "stopped destroyed");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_post_after_join_never_runs, Pool, pools) {
  const support::journal log;
  {
    Pool pool(1);
    pool.join();
    asio::post(pool, [&, held = support::on_destruction(log.noting("destroyed"))] { log.note("ran"); });
    log.note("posted");
  }
  BOOST_TEST(log.text() == "posted destroyed");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(attach_lends_the_calling_thread, Pool, pools) {
  std::thread::id ran_on;
  Pool pool(0);
  asio::steady_timer timer(pool, 1ms);
  timer.async_wait([&](boost::system::error_code) {
    ran_on = std::this_thread::get_id();
    pool.stop();
  });
  pool.attach();
  BOOST_TEST(ran_on == std::this_thread::get_id());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(properties_start_as_asio_documents_them, Pool, pools) {
  Pool pool(3);
  const typename Pool::executor_type executor = pool.get_executor();
  const Pool& context = asio::query(executor, execution::context);
  BOOST_TEST(&context == &pool);
  BOOST_TEST((asio::query(executor, execution::blocking) == execution::blocking.possibly));
  BOOST_TEST((asio::query(executor, execution::relationship) == execution::relationship.fork));
  BOOST_TEST((asio::query(executor, execution::outstanding_work) == execution::outstanding_work.untracked));
  BOOST_TEST((asio::query(executor, execution::mapping) == execution::mapping.thread));
  BOOST_TEST(asio::query(executor, execution::occupancy) == 3U);
  static_assert(std::is_same_v<decltype(asio::query(executor, execution::allocator)), std::allocator<void>>);
  static_assert(std::is_same_v<typename Pool::template basic_executor_type<std::allocator<void>, 0>,
                               typename Pool::executor_type>);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(properties_combine_and_come_off_again, Pool, pools) {
  Pool pool(1);
  Pool other(1);
  const auto plain = pool.get_executor();
  const auto changed = asio::require(plain, execution::blocking.never, execution::relationship.continuation,
                                     execution::outstanding_work.tracked);
  BOOST_TEST((asio::query(changed, execution::blocking) == execution::blocking.never));
  BOOST_TEST((asio::query(changed, execution::relationship) == execution::relationship.continuation));
  BOOST_TEST((asio::query(changed, execution::outstanding_work) == execution::outstanding_work.tracked));
  BOOST_TEST((plain == asio::require(changed, execution::blocking.possibly, execution::relationship.fork,
                                     execution::outstanding_work.untracked)));
  BOOST_TEST((plain != asio::require(plain, execution::blocking.never)));
  BOOST_TEST((plain != asio::require(plain, execution::relationship.continuation)));
  BOOST_TEST((plain != other.get_executor()));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(blocking_always_returns_after_the_function, Pool, pools) {
  const support::journal log;
  Pool pool(1);
  const auto always = asio::require(pool.get_executor(), execution::blocking.always);
  BOOST_TEST((asio::query(always, execution::blocking) == execution::blocking.always));
  always.execute([&] {
    always.execute(log.noting("nested"));
    log.note(always.running_in_this_thread() ? "on-pool" : "elsewhere");
  });
  BOOST_TEST(log.text() == "nested on-pool");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_required_allocator_stores_the_function, Pool, pools) {
  support::blocks blocks;
  int live_in_function = -1;
  Pool pool(1);
  const support::tracking_allocator<void> allocator(blocks);
  const auto executor = asio::require(pool.get_executor(), execution::allocator(allocator));
  BOOST_TEST((asio::query(executor, execution::allocator) == allocator));
  BOOST_TEST((asio::require(executor, execution::allocator) == pool.get_executor()));
  executor.execute([&] { live_in_function = blocks.live; });
  pool.join();
  BOOST_TEST(blocks.ever == 1);
  BOOST_TEST(live_in_function == 0);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(requiring_the_standard_allocator_changes_nothing, Pool, pools) {
  Pool pool(1);
  auto required = asio::require(pool.get_executor(), execution::allocator(std::allocator<void>()));
  const typename Pool::executor_type named = required;
  static_assert(
      std::is_convertible_v<decltype(asio::query(required, execution::allocator)), std::allocator<void>>);
  required = named;
  BOOST_TEST((named == pool.get_executor()));
  BOOST_TEST((required == pool.get_executor()));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_networking_ts_members_work, Pool, pools) {
  const support::journal log;
  Pool pool(1);
  const auto executor = pool.get_executor();
  static_assert(asio::is_executor<typename Pool::executor_type>::value);
  BOOST_TEST(&executor.context() == &pool);
  const std::allocator<void> allocator;
  executor.on_work_started();
  executor.post(
      [&] {
        executor.defer(log.noting("defer"), allocator);
        executor.dispatch(log.noting("dispatch"), allocator);
        executor.on_work_finished();
      },
      allocator);
  pool.join();
  BOOST_TEST(log.text() == "dispatch defer");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(any_io_executor_holds_the_executor, Pool, pools) {
  Pool pool(1);
  const asio::any_io_executor any = pool.get_executor();
  BOOST_TEST(&asio::query(any, execution::context) == &pool);
  BOOST_TEST((*any.target<typename Pool::executor_type>() == pool.get_executor()));
  auto on_pool = [&] { return pool.get_executor().running_in_this_thread(); };
  BOOST_TEST(asio::post(any, asio::use_future(on_pool)).get());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(join_waits_for_a_timer_but_not_a_cancelled_one, Pool, pools) {
  const support::journal log;
  Pool pool(2);
  asio::steady_timer late(pool, 1h);
  asio::steady_timer soon(pool, 2ms);
  late.async_wait(log);
  soon.async_wait([&](boost::system::error_code error) {
    log(error);
    late.cancel();
  });
  pool.join();
  BOOST_TEST(log.text() == "ok cancelled");
}

asio::awaitable<void> echo_once(tcp::acceptor& acceptor) {
  tcp::socket socket = co_await acceptor.async_accept(asio::use_awaitable);
  std::string line;
  co_await asio::async_read_until(socket, asio::dynamic_buffer(line), '\n', asio::use_awaitable);
  co_await asio::async_write(socket, asio::buffer(line), asio::use_awaitable);
}

asio::awaitable<std::string> ask(tcp::endpoint server, std::string line) {
  tcp::socket socket(co_await asio::this_coro::executor);
  co_await socket.async_connect(server, asio::use_awaitable);
  co_await asio::async_write(socket, asio::buffer(line), asio::use_awaitable);
  std::string answer;
  co_await asio::async_read_until(socket, asio::dynamic_buffer(answer), '\n', asio::use_awaitable);
  co_return answer;
}

BOOST_AUTO_TEST_CASE_TEMPLATE(coroutines_talk_over_sockets, Pool, pools) {
  const support::journal log;
  Pool pool(2);
  tcp::acceptor acceptor(pool, support::any_loopback_port());
  const tcp::endpoint address = acceptor.local_endpoint();
  asio::co_spawn(pool, echo_once(acceptor), log);
  const std::string line = std::string(1 << 20, 'x') + '\n';
  auto answer = asio::co_spawn(pool, ask(address, line), asio::use_future);
  pool.join();
  BOOST_TEST((answer.get() == line));
  BOOST_TEST(log.text() == "ok");
}

/// A user's service, which notes when its context shuts it down and destroys it.
struct noting_service : asio::execution_context::service {
  using key_type = noting_service;
  static inline asio::execution_context::id id;

  noting_service(asio::execution_context& owner, support::journal journal)
      : service(owner), log(std::move(journal)) {}
  ~noting_service() override { log.note("destroyed"); }
  void shutdown() override {
    if (!std::exchange(down, true)) log.note("shutdown");  // recent asio::thread_pool calls this twice
  }

  support::journal log;
  bool down = false;
};

BOOST_AUTO_TEST_CASE_TEMPLATE(services_live_as_long_as_the_pool, Pool, pools) {
  const support::journal log;
  {
    Pool pool(1);
    asio::make_service<noting_service>(pool, log);
    pool.join();
    BOOST_TEST(asio::has_service<noting_service>(pool));
    log.note("joined");
  }
  BOOST_TEST(log.text() == "joined shutdown destroyed");
}

#if __has_include(<boost/asio/config.hpp>)
BOOST_AUTO_TEST_CASE_TEMPLATE(the_constructor_takes_initial_services_and_an_allocator, Pool, pools) {
  const asio::config_from_string settings("own.answer=42");
  const auto check = [](Pool& pool) {
    BOOST_TEST(asio::config(pool).get("own", "answer", 0) == 42);
    BOOST_TEST(asio::post(pool, asio::use_future([] { return 7; })).get() == 7);
  };
  Pool configured(1, settings);
  check(configured);
  if constexpr (std::constructible_from<asio::thread_pool, std::allocator_arg_t, std::allocator<void>>) {
    Pool allocating(std::allocator_arg, std::allocator<void>(), 1, settings);
    check(allocating);
  }
}
#endif

BOOST_AUTO_TEST_SUITE_END()
