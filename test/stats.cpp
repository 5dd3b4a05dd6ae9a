// SPDX-License-Identifier: BSL-1.0
#include <tidepool/stats.hpp>
#include <tidepool/thread_pool.hpp>

#include <boost/test/unit_test.hpp>

#include <chrono>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <thread>

#include "support/text_checks.hpp"

BOOST_AUTO_TEST_SUITE(stats_tests)

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using tidepool::histogram;
using tidepool::pool_stats;

// Every counter is a different multiple of `n`.
pool_stats multiples_of(unsigned n) {
  pool_stats stats{.name = "db", .id = 1};
  unsigned value = 0;
  for (auto* counter : {&stats.threads_started, &stats.threads_reaped, &stats.submitted, &stats.completed,
                        &stats.failed, &stats.rejected, &stats.discarded, &stats.expired, &stats.cancelled}) {
    *counter = value += n;
  }
  stats.queue_wait.record(1ms, n);
  stats.run_time.record(1s, n);
  return stats;
}

BOOST_AUTO_TEST_CASE(an_empty_histogram_gives_zeros) {
  const histogram times;
  BOOST_TEST(times.count() == 0U);
  BOOST_TEST(times.mean().count() == 0);
  BOOST_TEST(times.quantile(0.5).count() == 0);
}

BOOST_AUTO_TEST_CASE(a_bucket_includes_its_upper_bound) {
  for (std::size_t i = 0; i + 1 < histogram::bucket_count; ++i) {
    BOOST_TEST(histogram::bucket_of(histogram::upper_bound(i)) == i);
    BOOST_TEST(histogram::bucket_of(histogram::upper_bound(i) + 1ns) == i + 1);
  }
  BOOST_CHECK_EXCEPTION((void)histogram::upper_bound(29), std::out_of_range, support::message_has("29"));
}

BOOST_AUTO_TEST_CASE(samples_count_by_their_weight) {
  histogram times;
  times.record(1ms, 3);
  times.record(5ms);
  BOOST_TEST(times.count() == 4U);
  BOOST_CHECK(times.sum == 8ms);
  BOOST_CHECK(times.mean() == 2ms);
}

BOOST_AUTO_TEST_CASE(extreme_durations_do_not_overflow) {
  histogram times;
  times.record(nanoseconds::max(), 1024);
  BOOST_CHECK(times.mean() == nanoseconds::max());
  BOOST_CHECK(times.quantile(1) == 100s);

  histogram negative;
  negative.record(nanoseconds::min());
  BOOST_TEST(negative.buckets.front() == 1U);
  BOOST_CHECK(negative.sum == 0ns);
}

BOOST_AUTO_TEST_CASE(a_quantile_interpolates_within_its_bucket) {
  histogram times;
  times.record(7ms, 50);
  times.record(700ms, 50);
  BOOST_CHECK(times.quantile(0) == 5ms);
  BOOST_CHECK(times.quantile(0.25) == 7500us);
  BOOST_CHECK(times.quantile(0.5) == 10ms);
  BOOST_CHECK(times.quantile(0.75) == 750ms);
  BOOST_CHECK(times.quantile(1) == 1s);
}

BOOST_AUTO_TEST_CASE(an_impossible_quantile_is_named) {
  const histogram times;
  BOOST_CHECK_EXCEPTION((void)times.quantile(99), std::invalid_argument, support::message_has("99"));
  BOOST_CHECK_THROW((void)times.quantile(-0.1), std::invalid_argument);
  BOOST_CHECK_THROW((void)times.quantile(std::numeric_limits<double>::quiet_NaN()), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(subtraction_undoes_addition) {
  histogram first;
  first.record(3us, 2);
  histogram second;
  second.record(3us);
  second.record(1s);
  auto both = first;
  both += second;
  BOOST_TEST(both.count() == 4U);
  BOOST_CHECK(both - first == second);
}

BOOST_AUTO_TEST_CASE(an_interval_has_the_counters_growth_and_the_later_gauges) {
  auto earlier = multiples_of(2);
  earlier.threads = earlier.queued = 9;
  auto later = multiples_of(5);
  auto expected = multiples_of(3);
  later.threads = expected.threads = 4;
  later.state = expected.state = tidepool::run_state::shutdown;
  BOOST_CHECK(later - earlier == expected);
  BOOST_CHECK(later - pool_stats{} == later);
}

BOOST_AUTO_TEST_CASE(an_interval_never_wraps_around) {
  BOOST_CHECK(multiples_of(2) - multiples_of(5) == multiples_of(0));
}

BOOST_AUTO_TEST_CASE(an_interval_is_of_one_pool) {
  const pool_stats other{.name = "web", .id = 2};
  BOOST_CHECK_EXCEPTION((void)(multiples_of(1) - other), std::invalid_argument, support::message_has("web"));
}

BOOST_AUTO_TEST_CASE(a_snapshot_names_its_pool_and_limits) {
  const tidepool::thread_pool pool({.name = "db", .core_threads = 2, .max_threads = 3, .queue_capacity = 4});
  const auto stats = pool.stats();
  BOOST_TEST(stats.id != 0U);
  BOOST_CHECK(
      (stats ==
       pool_stats{.name = "db", .id = stats.id, .core_threads = 2, .max_threads = 3, .queue_capacity = 4}));
}

BOOST_AUTO_TEST_CASE(a_pool_times_its_first_tasks) {
  tidepool::thread_pool pool(0);
  for (int i = 0; i < 3; ++i) pool.execute([] { std::this_thread::sleep_for(2ms); });
  std::this_thread::sleep_for(5ms);
  pool.poll();
  const auto stats = pool.stats();
  BOOST_CHECK(stats.queue_wait.mean() >= 5ms);
  BOOST_CHECK(stats.run_time.mean() >= 2ms);
}

BOOST_AUTO_TEST_CASE(without_histograms_tasks_are_still_counted) {
  tidepool::thread_pool pool({.core_threads = 1, .histograms = false});
  pool.execute([] {});
  pool.submit([] {}).get();
  pool.wait_idle();
  const auto stats = pool.stats();
  BOOST_TEST(stats.completed == 2U);
  BOOST_TEST(stats.queue_wait.count() == 0U);
  BOOST_TEST(stats.run_time.count() == 0U);
}

BOOST_AUTO_TEST_CASE(the_samples_of_an_interval_stand_for_its_tasks) {
  constexpr std::uint64_t tasks = 10000;
  tidepool::thread_pool pool(2);
  const auto run_tasks = [&pool] {
    for (std::uint64_t i = 0; i < tasks; ++i) pool.execute([] {});
    pool.wait_idle();
    return pool.stats();
  };
  const auto earlier = run_tasks();
  const auto interval = run_tasks() - earlier;
  BOOST_TEST(interval.submitted == tasks);
  BOOST_TEST(interval.completed == tasks);
  BOOST_TEST(interval.queue_wait.count() == interval.run_time.count());
  BOOST_TEST(interval.run_time.count() > tasks / 2);
  BOOST_TEST(interval.run_time.count() < tasks * 3 / 2);
}

BOOST_AUTO_TEST_SUITE_END()
