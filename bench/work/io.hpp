// SPDX-License-Identifier: BSL-1.0
#pragma once

// Sockets and timers. They hold an any_io_executor, so each workload is compiled once for all pools.

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>
#include <thread>

#include "work/adapter.hpp"

namespace bench {

using boost::asio::any_io_executor;

/// Round trips of 64 bytes on loopback. Both ends of a connection are on one of `executors`, taken in turn.
figures tcp_round_trips(const std::vector<any_io_executor>& executors, int connections);

/// The same on 64 connections, while two chains of 20 µs handlers a CPU keep every worker busy.
figures tcp_beside_work(const any_io_executor& executor);

/// One coroutine sends numbers to another, through a channel that holds 16.
figures pass_through_channel(const any_io_executor& executor);

/// 64 chains of handlers, which each go from one of 1000 strands to another.
figures hop_between_strands(const any_io_executor& executor);

inline constexpr int timer_count = 100'000;

/// Sets `timer_count` timers that are due at once, and lets them fire.
figures fire_timers(const any_io_executor& executor);

/// Sets `timer_count` timers for an hour ahead, and cancels them.
figures cancel_timers(const any_io_executor& executor);

inline constexpr auto timer_period = 1ms;
inline constexpr std::size_t timer_periods = 100;

/// How late a timer that is set again and again at a fixed rate fires.
figures repeat_timer(const any_io_executor& executor);

/// What a slow request does.
inline void block() { std::this_thread::sleep_for(50ms); }

/// Calls `block` on the coroutine's own thread.
boost::asio::awaitable<void> block_here();

using blocker = std::function<boost::asio::awaitable<void>()>;

/// Serves wrk with Beast on `io`. Some requests await `slow`, which has `block` called somewhere.
figures http_under_wrk(const any_io_executor& io, const blocker& slow = block_here);

/// The connections that send blocking requests: enough to hold every thread of a pool that cannot grow.
inline int blocking_connections() { return 2 * cpus(); }

/// `Pool::executor()` is the pool's executor.
template <class Pool>
void add_io_rows(const std::string& name) {
  const auto add_row = [&](const std::string& row, auto work, length how_long, setup size = {}) {
    const auto run = [work, size] {
      Pool pool(size);
      return work(pool.executor());
    };
    add(row, name, run, how_long);
  };
  const auto tcp_with = [](int connections) {
    return
        [connections](const any_io_executor& executor) { return tcp_round_trips({executor}, connections); };
  };
  for (const int n : {1, 64, 1000})
    add_row("tcp:connections=" + std::to_string(n), tcp_with(n), length::brief);
  add_row("tcp:crowded", tcp_with(64), length::brief, {.workers = 4 * cpus()});
  add_row("tcp:beside_work", tcp_beside_work, length::medium);
  add_row("channel", pass_through_channel, length::medium);
  add_row("many_strands", hop_between_strands, length::medium);
  add_row("timers:fire", fire_timers, length::brief);
  add_row("timers:cancel", cancel_timers, length::brief);
  add_row("timers:periodic", repeat_timer, length::medium);
}

}  // namespace bench
