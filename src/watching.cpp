// SPDX-License-Identifier: BSL-1.0
// Who waits for I/O. An idle worker does; when none is idle, the monitor.
#include <algorithm>

#include "engine.hpp"

namespace tidepool::detail {
namespace {

worker* awake_worker_in(const engine& pool) noexcept {
  worker* found = worker_in(pool);
  return found != nullptr && (found->active || found->inside_reactor.load()) ? found : nullptr;
}

/// How long the reactor may be left alone while I/O is pending.
constexpr std::chrono::microseconds neglect(250);

/// Events closer than this make it cheaper to leave the reactor alone than to wake a worker for it each time.
constexpr std::chrono::microseconds busy_gap(200);

}  // namespace

void engine::work_started() noexcept {
  if (worker* self = awake_worker_in(*this)) {
    ++self->unflushed_work;
  } else {
    work_.add(1);
  }
  if (work_.armed()) return;
  const section lock(*this);
  work_.arm();
  reactor_is_busy_ = false;
}

void engine::work_finished() noexcept {
  if (worker* self = awake_worker_in(*this)) {
    --self->unflushed_work;
  } else if (!work_.try_finish()) {
    const std::shared_ptr<engine> hold = shared_from_this();
    const section lock(*this);
    work_.add(-1);
  }
}

void engine::flush_work(worker& self) noexcept {
  if (self.unflushed_work != 0) work_.add(std::exchange(self.unflushed_work, 0));
}

bool engine::has_poller() const noexcept {
  return std::ranges::any_of(crew_, [](const worker& each) { return each.inside_reactor.load(); });
}

/// For a worker that is about to sleep. It leaves the reactor to one that is polling: it would shut out every
/// poller until that one has left, which may have been preempted.
bool engine::become_watcher(worker& self) noexcept {
  if (watcher_ != nullptr || !work_.armed()) return false;
  if (has_poller()) {
    reactor_is_busy_ = true;
    return false;
  }
  watcher_ = &self.bed;
  return true;
}

/// Runs in the thread that `watcher_` names.
void engine::wait_at_reactor(time_point deadline) noexcept {
  reactor_.bar_pollers();
  for (unsigned attempt = 0;; back_off(attempt++)) {
    const std::lock_guard lock(mutex_);
    if (!has_poller()) break;
  }
  reactor_.wait(deadline, here.monitoring == this ? reactor::batch : 1 + recruits_.get());
}

void engine::leave_reactor() noexcept {
  const time_point time = now();
  reactor_is_busy_ = time - std::exchange(reactor_left_, time) < busy_gap;
  watcher_ = nullptr;
  reactor_.leave();
}

/// Frequent events are cheaper for busy workers to fetch than for the monitor to pass on, unless the workers
/// are stuck.
void engine::monitor_leaves_reactor(time_point time) noexcept {
  leave_reactor();
  const std::uint64_t jobs = tally().jobs();
  workers_poll_ = std::exchange(jobs_seen_, jobs) != jobs && reactor_is_busy_;
  check_at_ = workers_poll_ ? time + neglect : time;
}

bool engine::unwatched() const noexcept {
  const bool only_polled = limits_.max == 0 && servers_ == 0;
  return watcher_ == nullptr && check_at_ == never && work_.armed() && state() < run_state::stop &&
         !only_polled;
}

/// A searcher will either sleep at the reactor or, if it finds a job first, come back here.
void engine::keep_reactor_watched() noexcept {
  if (!unwatched()) return;
  if (reactor_is_busy_ || !has_idle_worker()) {
    check_at_ = crew_.empty() ? now() : now() + neglect;
  } else if (bell_.searchers() == 0 && !sleepers_.empty()) {
    wake_sleeper();
  }
}

/// The monitor's look at the reactor. It becomes the watcher if nobody has been there, and nobody is free to.
void engine::check_reactor(time_point time) noexcept {
  check_at_ = never;
  const bool workers_polled = std::exchange(workers_poll_, false);
  if (!unwatched()) return;
  std::uint64_t polls = 0;
  for (const worker& each : crew_) polls += each.polls.get();
  if (std::exchange(polls_seen_, polls) != polls) {
    check_at_ = time + neglect;
    workers_poll_ = workers_polled;
  } else if (has_idle_worker()) {
    reactor_is_busy_ = false;
  } else {
    watcher_ = &monitor_bed_;
  }
}

void work_started(engine& pool) noexcept { pool.work_started(); }
void work_finished(engine& pool) noexcept { pool.work_finished(); }

}  // namespace tidepool::detail
