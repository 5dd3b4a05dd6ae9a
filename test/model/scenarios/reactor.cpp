// SPDX-License-Identifier: BSL-1.0
// Who waits for I/O, and how that is handed over.
#include "rig.hpp"

namespace model {

SCENARIO(reactor, io_against_parking, fifo) {
  rig pool({.core_threads = 1});
  pool.execute().outcome();
  pool.start_io().finish_io();
}

SCENARIO(reactor, io_with_no_worker, fifo) {
  rig pool({.core_threads = 0, .max_threads = 1, .keep_alive = 0ms});
  pool.start_io().finish_io();
}

SCENARIO(reactor, a_task_interrupts_the_watcher, fifo | lockfree) {
  rig pool({.core_threads = 1});
  pool.warm_up();
  ticket& read = pool.start_io();
  CHECK(!pool.execute().outcome());
  read.finish_io();
}

SCENARIO(reactor, a_busy_watcher_hands_over_to_a_worker, fifo | stealing) {
  flag io_done;
  rig pool({.core_threads = 2});
  pool.warm_up();
  ticket& read = pool.start_io(setting(io_done));
  pool.execute(until(io_done));
  read.finish_io();
}

SCENARIO(reactor, a_busy_watcher_hands_over_to_the_monitor, fifo) {
  flag io_done;
  rig pool({.core_threads = 1, .max_threads = 2, .growth = tidepool::growth::threads_first});
  pool.warm_up();
  ticket& read = pool.start_io(setting(io_done));
  pool.execute([&] { read.finish_io(), io_done.wait(); });
}

SCENARIO(reactor, the_monitor_hands_back, fifo) {
  flag release;
  rig pool({.core_threads = 1});
  pool.occupy(release);
  ticket& read = pool.start_io();
  settle();
  pass_time(2ms);
  release.set();
  read.finish_io();
}

SCENARIO(reactor, a_busy_worker_fetches_frequent_io, fifo | stealing) {
  std::array<flag, 2> go_on;
  rig pool({.core_threads = 1});
  focus(false);
  pool.occupy(go_on[0]);
  const std::array reads{&pool.start_io(), &pool.start_io(), &pool.start_io()};
  pool.execute(until(go_on[1]));
  pool.execute();
  settle();
  pass_time(2ms);
  settle();
  reads[0]->finish_io();
  settle();
  go_on[0].set();
  settle();
  focus(true);
  reads[1]->finish_io();
  go_on[1].set();
  reads[2]->finish_io();
}

SCENARIO(reactor, two_completions_get_a_worker_each, fifo) {
  flag second_done;
  rig pool({.core_threads = 2});
  pool.warm_up();
  ticket& first = pool.start_io(until(second_done));
  ticket& second = pool.start_io(setting(second_done));
  settle();
  first.finish_io();
  second.finish_io();
}

SCENARIO(reactor, io_started_by_a_busy_worker, fifo) {
  flag io_done;
  rig pool({.core_threads = 2});
  pool.warm_up();
  pool.execute([&] { pool.start_io(setting(io_done)).finish_io(), io_done.wait(); });
}

SCENARIO(reactor, the_watcher_is_reaped, fifo) {
  rig pool({.core_threads = 0, .max_threads = 1, .keep_alive = 1ms});
  ticket& read = pool.start_io();
  pool.execute().outcome();
  pass_time(2ms);
  read.finish_io();
}

SCENARIO(reactor, join_waits_for_a_chain_of_io, fifo) {
  rig pool({.core_threads = 1});
  pool.warm_up();
  bool reached_the_end = false;
  pool.start_io([&] { pool.start_io([&] { reached_the_end = true; }).finish_io(); }).finish_io();
  pool->join();
  CHECK(reached_the_end);
}

SCENARIO(reactor, join_waits_for_a_work_guard, fifo) {
  rig pool({.core_threads = 1});
  pool.warm_up();
  auto guard = asio::make_work_guard(pool->get_executor());
  race([&] { pool->join(); }, [&] { CHECK(!pool.post().outcome()), guard.reset(); });
}

SCENARIO(reactor, destruction_does_not_wait_for_io, fifo) {
  rig pool({.core_threads = 1});
  pool.warm_up();
  const ticket& read = pool.start_io();
  pool.destroy();
  CHECK(!read.ran());
}

}  // namespace model
