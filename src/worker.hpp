// SPDX-License-Identifier: BSL-1.0
// What the engine knows about a thread that works for it.
#pragma once

#include <tidepool/detail/joinable.hpp>

#include <boost/intrusive/list.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "cpu_claims.hpp"
#include "sampler.hpp"
#include "spin_habit.hpp"
#include "work_queue.hpp"

namespace tidepool::detail {

/// Where a thread sleeps, unless it is the one that waits at the reactor.
struct parker {
  atomic<std::uint32_t> woken{0};
};

/// A worker's wait for its own pool.
struct nested_wait {
  operation& signal;
  std::uint32_t flags;                // of the signal, any of which ends the wait
  std::span<operation* const> tasks;  // whose progress it needs
  bool may_help;                      // whether it could run one itself
  bool takes_any = false;             // or any other task
  operation* chosen = nullptr;        // the engine's verdict: run this one if it may, else fail it
};

struct alignas(apart) worker {
  worker(engine& for_pool, bool started_by_pool) noexcept : pool(for_pool), own_thread(started_by_pool) {}

  static constexpr unsigned between_gatherings = 256;

  engine& pool;
  const bool own_thread;  // or else it is inside attach(), poll() or a call that waits

  // The worker's thread alone uses these.
  bool active = false;    // it may run users' jobs: it is enlisted, awake, and not inside the reactor
  bool enlisted = false;  // written under the engine's mutex
  bool orphaned = false;  // the pool no longer waits for its thread
  bool taker = false;
  bool searching = false;
  unsigned handlers_due = 0;     // before its next task
  std::uint64_t ahead_mark = 0;  // jobs() + 1 when a task from ahead of the queue has just run
  bool helped_ahead = false;     // the last task that it helped with was such a one
  bool in_task = false;          // the innermost job is a task
  spin_habit habit;
  cpu_claims::claim cpu;                                // while it serves I/O
  unsigned until_gathering = between_gatherings;        // searches
  std::uint64_t work_level = 0;                         // when it last polled
  unsigned rises_until_gathering = between_gatherings;  // of that level
  unsigned lone_events = 0;                             // polls in a row that found one event
  bool may_fetch = true;        // the tasks have had a turn since it last fetched completions between jobs
  unsigned poll_gap = 1;        // jobs between two polls while it is busy
  std::uint64_t next_poll = 0;  // in jobs()
  job* caught = nullptr;        // the completion that it runs next
  unsigned strand_batches = 0;
  std::int64_t strand_intake = 0;  // of the last batches
  unsigned open_tasks = 0;
  unsigned blocking_depth = 0;
  std::int64_t unflushed_work = 0;  // its change to the pool's outstanding work
  seat* task_seat = nullptr;
  seat* handler_seat = nullptr;
  worker* outer = nullptr;  // the worker that this thread was before
  std::uint64_t jobs_when_idle = ~std::uint64_t{0};
  time_point idle_since{};
  std::shared_ptr<engine> lease;  // holds the engine through a count of its own, which no other worker writes

  timings timed;
  atomic<bool> inside_reactor{false};
  gauge<std::uint64_t> polls;
  atomic<bool> busy{false};  // or else a task may be left to it
  gauge<std::uint64_t> completed;
  gauge<std::uint64_t> failed;
  gauge<std::uint64_t> handled;

  // Under the engine's mutex.
  alignas(apart) parker bed;
  boost::intrusive::list_member_hook<> crew_hook;
  boost::intrusive::list_member_hook<> sleeper_hook;
  nested_wait* wait = nullptr;
  bool stays = false;  // it counts among the servers
  bool blocked = false;
  bool starting_idle = false;  // its thread is starting, with no first job
  operation* first = nullptr;
  worker* next_launch = nullptr;
  std::size_t number = 0;
  std::unique_ptr<joinable> handle;

  // Release: pairs with the loads under the engine's mutex. One that misses it only starts a thread early.
  void look_free() noexcept { busy.store(false, std::memory_order_release); }

  [[nodiscard]] std::uint64_t jobs() const noexcept { return completed.get() + failed.get() + handled.get(); }
};

class visit;

/// What the calling thread is doing for any pool.
struct thread_state {
  worker* innermost = nullptr;
  worker* catcher = nullptr;  // it polls a reactor, and has caught nothing yet
  visit* visits = nullptr;
  const engine* watching = nullptr;  // it waits at this pool's reactor as a worker
  const engine* exited = nullptr;    // it is this pool's thread, past its last step as a worker
  const engine* monitoring = nullptr;
  std::size_t nesting = 0;
  std::int64_t strand_intake = 0;  // strands' functions that it has run, less those that it has queued
  spin_habit habit;                // for waits on operations
};

inline constinit thread_local thread_state here;

/// Makes the calling thread the worker while it lives.
class worker_scope {
 public:
  explicit worker_scope(worker& self) noexcept { self.outer = std::exchange(here.innermost, &self); }
  ~worker_scope() { here.innermost = here.innermost->outer; }

  worker_scope(const worker_scope&) = delete;
  worker_scope& operator=(const worker_scope&) = delete;
};

/// The calling thread's place in `pool`, whatever it is doing there; null if it has none.
inline worker* worker_in(const engine& pool) noexcept {
  worker* each = here.innermost;
  while (each != nullptr && &each->pool != &pool) each = each->outer;
  return each;
}

/// The same, but only while it runs a job.
inline worker* active_worker_in(const engine& pool) noexcept {
  worker* found = worker_in(pool);
  return found != nullptr && found->active ? found : nullptr;
}

}  // namespace tidepool::detail
