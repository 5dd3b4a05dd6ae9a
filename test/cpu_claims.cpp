// SPDX-License-Identifier: BSL-1.0
#include "cpu_claims.hpp"

#include <boost/test/unit_test.hpp>

#include <chrono>
#include <functional>

BOOST_AUTO_TEST_SUITE(cpu_claims_tests)

using namespace std::chrono_literals;
using tidepool::detail::cpu_claims;
using tidepool::detail::time_point;

/// Two CPUs and two workers, of which `first` has claimed CPU 0.
struct machine {
  machine() { claims.renew(first, *this); }

  [[nodiscard]] std::size_t cpu() const noexcept { return on_cpu; }
  [[nodiscard]] time_point time() const noexcept { return clock; }
  void yield() {
    ++yields;
    if (meanwhile) meanwhile();
  }

  int yields_of(cpu_claims::claim& worker) {
    yields = 0;
    claims.renew(worker, *this);
    return yields;
  }

  cpu_claims claims{2};
  cpu_claims::claim first;
  cpu_claims::claim second;
  std::size_t on_cpu = 0;
  time_point clock{};
  int yields = 0;
  std::function<void()> meanwhile;
};

BOOST_FIXTURE_TEST_CASE(workers_with_a_cpu_each_never_give_way, machine) {
  BOOST_TEST(yields_of(first) == 0);
  on_cpu = 1;
  BOOST_TEST(yields_of(second) == 0);
}

BOOST_FIXTURE_TEST_CASE(a_worker_gives_way_while_the_other_keeps_being_interrupted, machine) {
  meanwhile = [&] {
    if (yields < 5) claims.renew(first, *this);
  };
  BOOST_TEST(yields_of(second) == 5);
}

BOOST_FIXTURE_TEST_CASE(a_blocked_worker_is_given_way_to_once, machine) {
  BOOST_TEST(yields_of(second) == 1);
  clock += 1s;
  BOOST_TEST(yields_of(second) == 0);
}

BOOST_FIXTURE_TEST_CASE(time_lost_to_a_stranger_is_followed_by_twice_as_long_without_giving_way, machine) {
  meanwhile = [&] { clock += 4ms; };
  BOOST_TEST(yields_of(second) == 1);
  clock += 8ms;
  BOOST_TEST(yields_of(first) == 0);
  clock += 1ms;
  BOOST_TEST(yields_of(second) == 1);
}

BOOST_FIXTURE_TEST_CASE(a_released_claim_holds_nobody_back, machine) {
  first.release();
  BOOST_TEST(yields_of(second) == 0);
}

BOOST_FIXTURE_TEST_CASE(a_claim_moves_with_its_worker, machine) {
  on_cpu = 1;
  BOOST_TEST(yields_of(first) == 0);
  on_cpu = 0;
  BOOST_TEST(yields_of(second) == 0);
}

BOOST_FIXTURE_TEST_CASE(releasing_a_void_claim_leaves_its_successor_alone, machine) {
  BOOST_TEST(yields_of(second) == 1);
  clock += 1s;
  first.release();
  BOOST_TEST(yields_of(first) == 1);
}

BOOST_FIXTURE_TEST_CASE(an_unknown_cpu_is_never_claimed, machine) {
  on_cpu = 2;
  BOOST_TEST(yields_of(first) == 0);
  BOOST_TEST(yields_of(second) == 0);
}

BOOST_AUTO_TEST_SUITE_END()
