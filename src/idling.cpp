// SPDX-License-Identifier: BSL-1.0
// What a worker does when it finds no job: search for a moment, then sleep.
#include <algorithm>

#include "running.hpp"
#include "turns.hpp"

namespace tidepool::detail {

BOOST_NOINLINE void engine::idle(worker& self) noexcept {
  if (work_.armed() && !self.searching) {
    cpu_claims_.renew(self.cpu);
    let_events_gather(self);
  }
  if (!self.taker && (alerts_.load() & alert_waiters) == 0 && poll_reactor(self)) return;
  self.look_free();
  become_taker(self);
  flush_work(self);
  if ((alerts_.load() & alert_waiters) != 0) const section admits_one(*this);
  if (!search(self)) sleep(self);
}

bool engine::sees_work() const noexcept {
  const std::uint32_t alerts = alerts_.load();
  return (alerts & (alert_stopped | alert_ahead)) != 0 || !handlers_->looks_empty() ||
         ((alerts & alert_paused) == 0 && !tasks_->looks_empty());
}

/// A worker that keeps up with a fast producer takes each job's cache lines from under it. So it lets a batch
/// gather, for as long as the producer does not stop to wait for results.
void engine::let_jobs_gather(worker& self) noexcept {
  constexpr std::chrono::nanoseconds fast(500);
  constexpr std::chrono::microseconds longest(8);
  const auto offered = [this] { return tasks_->offered() + handlers_->offered(); };
  self.until_gathering = stand_by_while_others_keep(fast, offered, longest) ? 1 : worker::between_gatherings;
}

std::uint32_t engine::other_searchers(const worker& self) const noexcept {
  return bell_.searchers() - (self.searching ? 1 : 0);
}

/// While a worker searches, producers wake nobody.
bool engine::search(worker& self) noexcept {
  if (!self.habit.spins() || other_searchers(self) >= most_spinners_) return false;
  if (!std::exchange(self.searching, true)) bell_.add_searcher();
  if (--self.until_gathering == 0) let_jobs_gather(self);
  const bool found = spin_until(now() + spin_habit::limit, [&] { return sees_work() || poll_reactor(self); });
  self.habit.spun(found);
  return found;
}

/// The last searcher to find a job answers for those that were queued while it searched.
BOOST_NOINLINE void engine::stop_searching(worker& self) noexcept {
  self.searching = false;
  if (!bell_.remove_searcher()) return;
  if ((alerts_.load() & alert_unwatched) == 0) return pass_on_work();
  const section finds_a_watcher(*this);
}

/// For a worker that was counted on, and has turned to one job: finds another for whatever else waits.
BOOST_NOINLINE void engine::pass_on_work() noexcept {
  if (!bell_.wants_ring()) return;
  const bool more_work = sees_work() || handlers_->count().size != 0 ||
                         ((alerts_.load() & alert_paused) == 0 && tasks_->count().size != 0);
  if (more_work) const section answers(*this);
}

BOOST_NOINLINE void engine::stop_taking(worker& self) noexcept {
  self.taker = false;
  if (tasks_->remove_taker()) const section finds_another_thread(*this);
}

void engine::sleep(worker& self) noexcept {
  self.cpu.release();
  const time_point start = now();
  if (std::exchange(self.jobs_when_idle, self.jobs()) != self.jobs()) self.idle_since = start;
  time_point deadline = never;
  bool watches = false;
  {
    const section lock(*this);
    if (must_leave(self)) return;
    if (self.own_thread && (threads_ > limits_.core || limits_.core_times_out)) {
      deadline = later(self.idle_since, limits_.keep_alive);
    }
    if (start >= deadline) {
      if (runnable() != 0) return;
      if (may_retire()) {
        ++totals_.threads_reaped;
        return dismiss(self);
      }
      deadline = start + std::clamp<clock::duration>(start - deadline, std::chrono::milliseconds(10),
                                                     std::chrono::seconds(1));
    }
    flush_work(self);
    if (std::exchange(self.searching, false)) bell_.remove_searcher();
    self.active = false;
    self.bed.woken.store(0);
    watches = become_watcher(self);
    // Taking the watcher from the reactor costs most, so it is woken last.
    sleepers_.insert(watches ? sleepers_.end() : sleepers_.begin(), self);
  }

  deadline = std::min(deadline, retry_monitor());
  if (watches) {
    const engine* outer = std::exchange(here.watching, this);
    wait_at_reactor(deadline);
    here.watching = outer;
  } else {
    while (self.bed.woken.load() == 0 && (deadline == never || now() < deadline))
      park(self.bed.woken, 0, deadline);
  }

  // A sleeper gets up as a searcher: whoever takes it off the list counts it as one.
  if (watches || self.bed.woken.load() == 0) {
    const section lock(*this);
    if (self.sleeper_hook.is_linked()) {
      sleepers_.erase(sleepers_.iterator_to(self));
      bell_.add_searcher();
    }
    if (watches) leave_reactor();
  }
  self.searching = true;
  self.active = true;
  self.habit.slept(now() - start);
}

void engine::wake(parker& bed) noexcept {
  const bool at_reactor = watcher_ == &bed;
  bed.woken.store(1);
  if (at_reactor) return reactor_.interrupt();
  unpark_later(&bed.woken);
}

void engine::wake_sleeper() noexcept {
  worker& latest = sleepers_.front();
  sleepers_.pop_front();
  bell_.add_searcher();
  wake(latest.bed);
}

void engine::wake_all() noexcept {
  while (!sleepers_.empty()) wake_sleeper();
}

}  // namespace tidepool::detail
