// SPDX-License-Identifier: BSL-1.0
// map and async_map.
#include <tidepool.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>
#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <numeric>
#include <ranges>
#include <sstream>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "support/gate.hpp"
#include "support/outcome.hpp"
#include "support/queues.hpp"

BOOST_AUTO_TEST_SUITE(map_tests)

namespace asio = boost::asio;
using support::outcome_of_call;
using numbers = std::vector<int>;
using step = std::function<int(int, std::stop_token)>;

numbers first(std::size_t count) {
  numbers all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

numbers map_over(tidepool::thread_pool& pool, std::size_t count, step function) {
  return tidepool::map(pool, first(count), std::move(function));
}

int same(int value, const std::stop_token& /*stop*/) { return value; }

BOOST_AUTO_TEST_CASE(each_element_is_computed_once_and_keeps_its_place) {
  tidepool::thread_pool pool({.core_threads = 3, .queue_capacity = 0});
  for (const std::size_t count : {0U, 1U, 2U, 13U, 1000U, 100'003U}) {
    std::atomic<std::size_t> calls{0};
    const numbers results = map_over(pool, count, [&](int value, const std::stop_token&) {
      ++calls;
      return value;
    });
    BOOST_CHECK(results == first(count));
    BOOST_TEST(calls == count);
  }
  pool.wait_idle();
  BOOST_TEST(support::balanced(pool.stats()));
}

BOOST_AUTO_TEST_CASE(results_may_be_bool_or_lack_a_default_constructor) {
  tidepool::thread_pool pool(2);
  const std::vector<bool> odd = tidepool::map(pool, first(10'000), [](int value) { return value % 2 == 1; });
  BOOST_TEST(std::ranges::count(odd, true) == 5000);

  struct boxed {
    explicit boxed(int from) : value(std::make_unique<int>(from)) {}
    const int constant = 0;
    std::unique_ptr<int> value;
  };
  const std::list<int> linked{4, 5, 6};
  BOOST_TEST(*tidepool::map(pool, linked, [](int value) { return boxed(value); }).back().value == 6);
}

BOOST_AUTO_TEST_CASE(a_default_constructor_that_may_throw_is_not_called) {
  struct fussy {
    fussy() { throw std::logic_error("no default"); }
    explicit fussy(int from) : value(from) {}
    int value = 0;
  };
  tidepool::thread_pool pool(2);
  BOOST_TEST(tidepool::map(pool, std::vector{1, 2, 3}, [](int x) { return fussy(x); }).back().value == 3);
}

BOOST_AUTO_TEST_CASE(a_single_pass_range_is_read_first) {
  tidepool::thread_pool pool(2);
  std::istringstream text("a bb ccc");
  const auto sizes = tidepool::map(pool, std::views::istream<std::string>(text),
                                   [](const std::string& word) { return word.size(); });
  BOOST_CHECK((sizes == std::vector<std::size_t>{1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(a_few_slow_elements_get_a_worker_each) {
  tidepool::thread_pool pool(3);
  support::latch together(3);
  const numbers results = map_over(pool, 12, [&](int value, const std::stop_token&) {
    if (value >= 3) return value;
    together.count_down();
    together.wait();
    return value;
  });
  BOOST_TEST(results == first(12));
}

BOOST_AUTO_TEST_CASE(an_exception_cancels_the_rest_and_outlasts_it) {
  tidepool::thread_pool pool(2);
  support::latch started;
  std::atomic<int> returned{0};
  const step function = [&](int value, const std::stop_token& stop) {
    if (value == 0) {
      started.wait();
      support::boom();
    }
    support::until_stopped(started)(stop);
    return ++returned;
  };
  BOOST_TEST(outcome_of_call([&] { map_over(pool, 1000, function); }) == "boom");
  BOOST_TEST(returned == 1);
}

BOOST_AUTO_TEST_CASE(a_long_map_lets_other_tasks_run) {
  tidepool::thread_pool pool(1);
  std::atomic<bool> other_ran{false};
  const numbers saw_it = map_over(pool, 10'000, [&](int value, const std::stop_token&) {
    if (value == 0) pool.execute([&] { other_ran = true; });
    if (!other_ran) std::this_thread::sleep_for(std::chrono::microseconds(100));
    return other_ran ? 1 : 0;
  });
  BOOST_TEST(saw_it.back() == 1);
}

BOOST_AUTO_TEST_CASE(one_free_worker_is_enough) {
  tidepool::thread_pool pool({.core_threads = 2, .queue_capacity = 0});
  const support::gate gate;
  gate.occupy(pool);
  BOOST_TEST(map_over(pool, 100, same) == first(100));
}

EVERY_QUEUE_TEST_CASE(maps_nest_without_deadlock) {
  for (const std::size_t threads : {1U, 3U}) {
    const auto made = queue.make({.core_threads = threads, .queue_capacity = 1});
    tidepool::thread_pool& pool = *made;
    const step inner = [&](int value, const std::stop_token&) {
      return map_over(pool, 50, same).at(std::size_t(value));
    };
    BOOST_TEST(map_over(pool, 50, inner) == first(50));
  }
}

BOOST_AUTO_TEST_CASE(a_pool_that_ends_gives_an_error_and_no_partial_result) {
  tidepool::thread_pool pool(1);
  const step stopping = [&](int value, const std::stop_token&) {
    pool.stop();
    return value;
  };
  BOOST_TEST(outcome_of_call([&] { map_over(pool, 100, stopping); }) == "discarded");
  BOOST_TEST(outcome_of_call([&] { map_over(pool, 100, same); }) == "shut_down");
  BOOST_TEST(support::mentions(support::complaint([&] { map_over(pool, 1, nullptr); }), "empty"));
}

BOOST_AUTO_TEST_CASE(the_asynchronous_form_keeps_an_rvalue_range) {
  tidepool::thread_pool pool(2);
  const auto capture = std::make_shared<int>();
  auto deferred = tidepool::async_map(pool, first(1000), step([capture](int value, auto) { return value; }));
  BOOST_TEST(pool.stats().submitted == 0U);
  auto started = std::move(deferred)(asio::use_future);
  BOOST_CHECK(started.get() == first(1000));
  BOOST_TEST(capture.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(the_asynchronous_form_is_cancelled) {
  tidepool::thread_pool pool(1);
  asio::cancellation_signal signal;
  support::latch started;
  int calls = 0;
  step function = [&](int, const std::stop_token& stop) {
    support::until_stopped(started)(stop);
    return ++calls;
  };
  auto result = tidepool::async_map(pool, first(1000), std::move(function),
                                    asio::bind_cancellation_slot(signal.slot(), asio::use_future));
  started.wait();
  signal.emit(asio::cancellation_type::terminal);
  pool.join();
  BOOST_TEST(outcome_of_call([&] { result.get(); }) == "cancelled");
  BOOST_TEST(calls == 1);
}

// [async_map]
std::size_t length_of(const std::string& word) { return word.size(); }

asio::awaitable<std::vector<std::size_t>> lengths(tidepool::thread_pool& pool,
                                                  std::vector<std::string> words) {
  co_return co_await tidepool::async_map(pool, words, length_of, asio::use_awaitable);
}
// [/async_map]

BOOST_AUTO_TEST_CASE(the_manuals_example) {
  tidepool::thread_pool pool(1);
  // [map]
  std::vector<int> squares = tidepool::map(pool, std::views::iota(0, 1000), [](int n) { return n * n; });
  // [/map]
  BOOST_TEST(squares.at(999) == 998'001);
  BOOST_TEST(asio::co_spawn(pool, lengths(pool, {"a", "bcd"}), asio::use_future).get().at(1) == 3U);
}

BOOST_AUTO_TEST_SUITE_END()
