// SPDX-License-Identifier: BSL-1.0
// Tasks that spawn tasks and wait for them, and stealing.
#include "rig.hpp"

namespace model {

SCENARIO(nesting, a_lone_worker_waits_for_its_child, all_queues) {
  rig pool({.core_threads = 1});
  pool.execute([&] { CHECK(!pool.submit().outcome()); });
  pool.execute();
}

SCENARIO(nesting, every_worker_waits_for_a_child, fifo | stealing | helping) {
  rig pool({.core_threads = 2});
  pool.warm_up();
  for (int parent = 0; parent < 2; ++parent) pool.execute([&] { CHECK(!pool.submit().outcome()); });
}

SCENARIO(nesting, a_wait_starts_a_spare_thread, fifo | lockfree) {
  rig pool({.core_threads = 1, .max_threads = 2});
  pool.post([&] { CHECK(!pool.submit().outcome()); });
}

SCENARIO(nesting, a_blocking_section_starts_a_spare_thread, main_queues) {
  flag second_ran;
  rig pool({.core_threads = 1, .max_threads = 2});
  pool.execute([&] {
    const tidepool::blocking_section blocking;
    second_ran.wait();
  });
  pool.execute(setting(second_ran));
}

SCENARIO(nesting, a_handler_may_not_help, fifo) {
  rig pool({.core_threads = 1});
  pool.post([&] { CHECK(pool.submit().outcome() == error::deadlock); });
}

SCENARIO(nesting, workers_wait_for_room, fifo) {
  rig pool({.core_threads = 2, .queue_capacity = 0, .on_full = tidepool::reject::wait});
  pool.warm_up();
  for (int parent = 0; parent < 2; ++parent) pool.execute([&] { CHECK(!pool.execute().outcome()); });
}

SCENARIO(nesting, a_cycle_is_broken, fifo) {
  flag both_known;
  int deadlocks = 0;
  std::array<ticket*, 2> tasks{};
  rig pool({.core_threads = 2});
  focus(false);
  for (const std::size_t own : {0U, 1U}) {
    tasks.at(own) = &pool.submit([&, own] {
      both_known.wait();
      try {
        tasks.at(1 - own)->outcome();
      } catch (const boost::system::system_error& failure) {
        if (failure.code() == error::deadlock) ++deadlocks;
      }
    });
  }
  settle();
  focus(true);
  both_known.set();
  pool->wait_idle();
  CHECK(deadlocks == 1);
}

SCENARIO(nesting, a_wait_against_stop, fifo | stealing) {
  rig pool({.core_threads = 1});
  pool.execute([&] { pool.submit().outcome(); });
  pool->stop();
}

SCENARIO(nesting, a_child_is_stolen_from_a_blocked_parent, stealing) {
  flag child_ran;
  rig pool({.core_threads = 2});
  pool.warm_up();
  pool.execute([&] { pool.execute(setting(child_ran)), child_ran.wait(); });
}

SCENARIO(nesting, a_thief_against_the_parent, stealing | helping) {
  rig pool({.core_threads = 2});
  pool.warm_up();
  pool.execute([&] {
    ticket& first = pool.submit();
    ticket& second = pool.submit();
    CHECK(!first.outcome() && !second.outcome());
  });
}

SCENARIO(nesting, a_sleeping_helper_comes_before_a_new_thread, helping) {
  flag child_started, release;
  rig pool({.core_threads = 2, .max_threads = 3});
  pool.warm_up();
  focus(false);
  pool.execute([&] {
    ticket& child = pool.submit([&] { child_started.set(), release.wait(); });
    child_started.wait();
    CHECK(!child.outcome());
  });
  settle();
  focus(true);
  pool.execute(setting(release));
  settle();
  CHECK(pool->stats().largest_threads == 2);
}

SCENARIO(nesting, a_waiter_is_woken_for_a_grandchild, helping) {
  flag child_started;
  flag grandchild_ran;
  rig pool({.core_threads = 2});
  pool.warm_up();
  pool.execute([&] {
    ticket& child = pool.submit([&] {
      child_started.set();
      pool.execute(setting(grandchild_ran));
      grandchild_ran.wait();
    });
    child_started.wait();
    CHECK(!child.outcome());
  });
}

SCENARIO(nesting, a_worker_leaves_a_child_behind, stealing) {
  rig pool({.core_threads = 2});
  pool.warm_up();
  pool.execute([&] {
    pool.execute();
    pool->reconfigure([](tidepool::pool_options& edited) { edited.core_threads = edited.max_threads = 1; });
  });
}

}  // namespace model
