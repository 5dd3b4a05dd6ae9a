// SPDX-License-Identifier: BSL-1.0
// Growth, failed thread starts and reconfiguration.
#include "rig.hpp"

namespace model {

using tidepool::growth;
using tidepool::pool_options;

SCENARIO(sizing, a_full_queue_adds_a_thread, main_queues) {
  flag last_ran;
  rig pool({.core_threads = 1, .max_threads = 2, .queue_capacity = 1});
  pool.execute(until(last_ran));
  pool.execute();
  CHECK(!pool.execute(setting(last_ran)).outcome());
}

SCENARIO(sizing, threads_first_adds_a_thread, main_queues) {
  flag second_ran;
  rig pool({.core_threads = 1, .max_threads = 2, .growth = growth::threads_first});
  pool.warm_up();
  pool.execute(until(second_ran));
  pool.execute(setting(second_ran));
}

SCENARIO(sizing, handlers_add_a_thread, fifo) {
  flag second_ran;
  rig pool({.core_threads = 1, .max_threads = 2, .queue_capacity = 0});
  pool.warm_up();
  pool.post(until(second_ran));
  pool.post(setting(second_ran));
}

SCENARIO(sizing, a_handler_takes_the_worker_that_a_task_was_handed_to, fifo | lockfree) {
  flag task_ran;
  rig pool({.core_threads = 1, .max_threads = 2, .queue_capacity = 0});
  pool.warm_up();
  pool.execute();
  settle();
  pool.post(until(task_ran));
  CHECK(!pool.execute(setting(task_ran)).outcome());
}

SCENARIO(sizing, adaptive_adds_a_thread_when_all_block, fifo) {
  flag second_ran;
  rig pool({.core_threads = 1, .max_threads = 2, .growth = growth::adaptive});
  pool.warm_up();
  pool.execute(until(second_ran));
  pool.execute(setting(second_ran));
}

SCENARIO(sizing, the_first_start_fails, fifo) {
  rig pool({.core_threads = 1});
  starts_until_failure = 1;
  pool.errors_allowed = 1;
  const auto runs_or_fails = [&] {
    const error_code outcome = pool.submit().outcome();
    CHECK(!outcome || outcome == error::thread_start_failed);
  };
  race(runs_or_fails, runs_or_fails);
}

SCENARIO(sizing, a_handler_outlasts_a_failed_start, fifo) {
  rig pool({.core_threads = 1});
  starts_until_failure = 1;
  pool.errors_allowed = 1;
  CHECK(!pool.post().outcome());
}

SCENARIO(sizing, shrinking_against_submission, main_queues) {
  rig pool({.core_threads = 2});
  pool.warm_up();
  pool->reconfigure([](pool_options& edited) { edited.core_threads = edited.max_threads = 1; });
  CHECK(!pool.execute().outcome());
}

SCENARIO(sizing, more_core_threads_reach_the_backlog, fifo | lockfree) {
  flag second_ran;
  rig pool({.core_threads = 1});
  pool.occupy(second_ran);
  race(
      [&] { pool.execute(setting(second_ran)); },
      [&] { pool->reconfigure([](pool_options& edited) { edited.core_threads = edited.max_threads = 2; }); });
}

SCENARIO(sizing, a_shorter_keep_alive_reaches_a_worker, fifo) {
  rig pool({.core_threads = 0, .max_threads = 1});
  pool.execute();
  pool->reconfigure([](pool_options& edited) { edited.keep_alive = 0ms; });
  settle();
  CHECK(pool->stats().threads == 0);
}

SCENARIO(sizing, threads_first_prefers_a_free_worker, main_queues) {
  rig pool({.core_threads = 1, .max_threads = 2, .growth = growth::threads_first});
  for (int round = 0; round < 2; ++round) CHECK(!pool.submit().outcome());
  CHECK(pool->stats().largest_threads == 1);
}

SCENARIO(sizing, threads_first_leaves_no_task_behind_a_completion, main_queues) {
  flag second_ran;
  rig pool({.core_threads = 1, .max_threads = 2, .growth = growth::threads_first});
  pool.warm_up();
  pool.submit().async_get(until(second_ran));
  pool.execute(setting(second_ran));
}

SCENARIO(sizing, threads_first_leaves_no_task_behind_a_queued_completion, fifo) {
  flag last_ran;
  rig pool({.core_threads = 1, .max_threads = 2, .growth = growth::threads_first});
  ticket& first = pool.submit();
  settle();
  CHECK(!pool.submit().outcome());
  first.async_get(until(last_ran));
  pool.execute(setting(last_ran));
}

SCENARIO(sizing, a_busy_taker_and_a_worker_that_looks_free_are_not_one_idle_worker, main_queues) {
  flag last_ran;
  rig pool({.core_threads = 2, .max_threads = 5, .growth = growth::threads_first});
  pool.warm_up();
  focus(false);
  pool.async_submit({}, {}, until(last_ran));
  settle();
  focus(true);
  CHECK(!pool.submit().outcome());
  pool.execute(until(last_ran));
  pool.execute(setting(last_ran));
}

SCENARIO(sizing, adaptive_keeps_a_thread_for_a_crowd, fifo) {
  flag release, aim_is_set, crowd_served;
  rig pool({.core_threads = 1, .max_threads = 4, .queue_capacity = 1, .growth = growth::adaptive});
  pool.occupy(release);
  focus(false);
  pool.post([&] { aim_is_set.set(), release.wait(); });
  aim_is_set.wait();
  focus(true);
  pool.post(setting(crowd_served));
  pool.post();
  crowd_served.wait();
  focus(false);
  release.set();
}

}  // namespace model
