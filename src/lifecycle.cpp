// SPDX-License-Identifier: BSL-1.0
// The run states, and the waits for them.
#include <algorithm>

#include "engine.hpp"

namespace tidepool::detail {
namespace {

class event final : public operation {
 public:
  event() noexcept : operation(job_kind::event) {}
};

}  // namespace

engine::operation_list& engine::events(milestone goal) noexcept {
  return events_[static_cast<std::size_t>(goal)];
}

operation_ptr engine::when(milestone goal) {
  operation_ptr awaited(new event, false);
  awaited->owner = shared_from_this();
  const section lock(*this);
  events(goal).push_back(*awaited);
  return awaited;
}

void engine::fire(milestone reached) noexcept {
  events(reached).clear_and_dispose([this](operation* awaited) {
    awaited->phase.store(op_phase::settled);
    errands_.drops.push(*awaited);
  });
}

bool engine::at_rest() noexcept {
  return sleepers_.size() == crew_.size() && visitors_ == 0 && !errands_.need_visit() && waiter_count_ == 0 &&
         ahead_count_ == 0 && handlers_->count().size == 0 && tasks_->count().size == 0;
}

bool engine::drained() const noexcept {
  if (destroying_ && pledges_ != 0 && !destroyed_from_within_ && state() < run_state::stop) return false;
  const totals all = tally();
  return all.admitted - excused_ ==
         all.completed + all.failed + all.rejected + all.discarded + all.expired + all.cancelled;
}

/// The one place that decides that the pool has run out of work, and that it has terminated.
void engine::advance() noexcept {
  if (closing_ || destroying_ || state() >= run_state::stop) fire(milestone::closing);
  if (destroying_) fire(milestone::destroying);
  if (state() < run_state::stop && sleepers_.size() == crew_.size()) {
    work_.disarm_if_none();
    if (!events(milestone::idle).empty() && at_rest()) fire(milestone::idle);
    if (closing_ && work_.none() && at_rest()) {
      // Work may have come in since that look, so look again behind shut gates.
      sealed_ = true;
      publish();
      if (at_rest() && work_.none()) halt(nullptr);
      sealed_ = false;
    }
  }
  if (!events(milestone::drained).empty() && drained()) {
    // Stopping here, and not in the destructor, also ends the round of a destructor that works itself.
    fire(milestone::drained);
    if (destroying_) halt(nullptr);
  }
  if (state() < run_state::stop) return;
  fire(milestone::stopped);
  if (state() == run_state::stop && crew_.empty() && live_threads_ == 0 && visitors_ == 0 &&
      !errands_.need_visit()) {
    state_.store(run_state::tidying);
    errands_.tidy = true;
  }
  if (state() != run_state::terminated) return;
  fire(milestone::idle);
  fire(milestone::terminated);
}

/// Empties the tasks' queue, in order.
job_list engine::take_backlog() noexcept {
  job_list backlog(std::move(ahead_));
  ahead_count_ = 0;
  tasks_->publish({}, false);
  tasks_->drain_into(backlog);
  if (std::exception_ptr fault = tasks_->take_fault()) errands_.fault = std::move(fault);
  return backlog;
}

/// Goes to run_state::stop. The tasks that have not started go to `unstarted`, or are discarded.
void engine::halt(job_list* unstarted) noexcept {
  stop_at_ = never;
  if (state() >= run_state::stop) return;
  const bool was_busy = std::ranges::any_of(crew_, [](const worker& each) { return each.busy.load(); });
  state_.store(run_state::stop);
  paused_ = false;
  publish();

  job_list tasks;
  for (worker& each : crew_) {
    if (each.first != nullptr) tasks.push(*std::exchange(each.first, nullptr));
  }
  job_list backlog = take_backlog();
  tasks.splice(backlog);
  job_list handlers;
  handlers_->drain_into(handlers);
  forced_ = was_busy || !tasks.empty() || !handlers.empty() || !work_.none();

  while (job* task = tasks.pop()) {
    if (unstarted == nullptr) {
      drop(*task, error::discarded);
    } else if (loosen(*task)) {
      ++totals_.discarded;
      unstarted->push(*task);
    }
  }
  while (job* handler = handlers.pop()) shelve(*handler);
  release_waiters();
  recent_deadlines_.take_all(true);
  errands_.request_stop = true;
  wake_all();
  if (monitor_state_ == monitor_state::present) wake(monitor_bed_);
}

void engine::release_waiters() noexcept {
  waiters_.clear_and_dispose([this](operation* waiter) { drop(*waiter, error::shut_down); });
  waiter_count_ = 0;
}

void engine::begin_closing() noexcept {
  closing_ = true;
  paused_ = false;
  work_.await();
}

void engine::set_paused(bool paused) noexcept {
  const section lock(*this);
  paused_ = paused && !closing_ && !destroying_ && state() == run_state::running;
}

void engine::shutdown(time_point stop_at) noexcept {
  const section lock(*this);
  if (state() >= run_state::stop) return;
  state_.store(run_state::shutdown);
  stop_at_ = std::min(stop_at_, stop_at);
  begin_closing();
  release_waiters();
}

void engine::stop() noexcept {
  const section lock(*this);
  halt(nullptr);
}

std::vector<task> engine::shutdown_now() {
  job_list unstarted;
  {
    const section lock(*this);
    halt(&unstarted);
  }
  std::vector<task> tasks;
  try {
    while (job* each = unstarted.pop()) tasks.push_back(access::make<task>(each));
  } catch (...) {
    while (job* each = unstarted.pop()) access::make<task>(each);
    throw;
  }
  return tasks;
}

void engine::refuse_own_thread() const {
  const worker* self = worker_in(*this);
  bool holds_it_up = self != nullptr && !self->orphaned;
  for (const visit* each = here.visits; each != nullptr; each = each->outer)
    holds_it_up |= each->pool == this;
  if (holds_it_up && state() != run_state::terminated) throw_error(error::deadlock);
}

bool engine::await(milestone goal, time_point deadline) {
  refuse_own_thread();
  // On the stack, so that the destructor needs no memory.
  event awaited;
  awaited.owner = shared_from_this();
  bool unmanned = false;
  {
    const section lock(*this);
    events(goal).push_back(awaited);
    // With no thread of its own and nobody attached, only the waiter can do the work that it waits for.
    unmanned = limits_.max == 0 && servers_ == 0 && (closing_ || destroying_) && goal != milestone::idle;
  }
  while (unmanned && deadline == never && state() < run_state::stop && !awaited.ready())
    errors_.call([&] { serve(); });
  const bool reached =
      awaited.sleep_until(operation::published, deadline) || !withdraw(awaited, error::expired);
  for (unsigned attempt = 0; awaited.shared(); ++attempt) back_off(attempt);
  if (reached && goal == milestone::terminated) join_threads();
  return reached;
}

void engine::join() {
  refuse_own_thread();
  const std::shared_ptr<engine> hold = shared_from_this();
  {
    const section lock(*this);
    begin_closing();
  }
  await(milestone::terminated, never);
}

/// For a pool that is never destroyed: finishes its tasks, and leaves no ended thread unjoined at exit.
void engine::drain() {
  set_paused(false);
  await(milestone::drained, never);
  join_threads();
  std::unique_lock lock(mutex_);
  monitor_stays_ = true;
  if (monitor_state_ != monitor_state::absent) return;
  thread ended = std::exchange(monitor_, thread());
  lock.unlock();
  if (ended.joinable()) ended.join();
}

bool engine::was_forced() noexcept {
  const std::lock_guard lock(mutex_);
  return forced_;
}

}  // namespace tidepool::detail
