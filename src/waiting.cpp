// SPDX-License-Identifier: BSL-1.0
// Workers that block, and workers that wait for their own pool.
#include <tidepool/blocking_section.hpp>

#include <algorithm>

#include "engine.hpp"

namespace tidepool::detail {

void engine::update_blocked(worker& self) noexcept {
  const bool blocked = self.enlisted && (self.blocking_depth != 0 || self.wait != nullptr);
  if (std::exchange(self.blocked, blocked) != blocked) blocked ? ++blocked_ : --blocked_;
  // A completion that blocks cannot take the task that it was handed.
  if (blocked && std::exchange(self.taker, false)) tasks_->remove_taker();
}

void engine::begin_blocking(worker& self) noexcept {
  if (self.blocking_depth++ != 0) return;
  const section lock(*this);
  update_blocked(self);
}

void engine::end_blocking(worker& self) noexcept {
  if (--self.blocking_depth != 0) return;
  const section lock(*this);
  update_blocked(self);
}

/// False at the deadline. A worker may return before the signal, having run a task.
bool engine::wait(operation& signal, std::uint32_t flags, std::span<operation* const> tasks,
                  time_point deadline) {
  worker* self = active_worker_in(*this);
  if (self == nullptr || deadline != never) {
    const blocking_scope blocked(self != nullptr && now() < deadline ? self : nullptr);
    return signal.sleep_until(flags, deadline);
  }
  nested_wait wait{signal, flags, tasks, self->in_task && here.nesting < max_nesting};
  if (steals_ && wait.may_help && flags == operation::published) {
    if (std::ranges::any_of(tasks, [&](operation* task) { return help_at_once(*self, *task); })) return true;
    // A task that is taken up by the way keeps most of the depth for its own waits.
    wait.takes_any = helps_while_waiting_ && here.nesting < max_nesting / 8;
  }
  const auto arrived = [&] { return (signal.status.load() & flags) != 0; };
  const auto goes_on = [&] { return arrived() || (wait.takes_any && help_with_any(*self, false)); };
  const bool under_way = signal.phase.load() == op_phase::running || bell_.searchers() != 0;
  if (goes_on() || (under_way && may_spin() && spin_until(now() + spin_habit::limit / 2, goes_on)))
    return true;
  wait_as_worker(*self, wait);
  if (wait.takes_any && !arrived()) help_with_any(*self, true);
  return true;
}

void engine::wait_as_worker(worker& self, nested_wait& wait) {
  {
    const section lock(*this);
    if (closes_cycle(self, wait)) throw_error(error::deadlock);
    self.wait = &wait;
    update_blocked(self);
  }
  wait.signal.sleep_until(wait.flags | operation::nudged, never);
  {
    const section lock(*this);
    wait.signal.status.fetch_and(~std::uint32_t{operation::nudged});
    self.wait = nullptr;
    update_blocked(self);
  }
  if (wait.chosen == nullptr) return;
  if (wait.may_help) return help(self, *wait.chosen);
  withdraw(*wait.chosen, error::deadlock);
}

/// Follows the chain of who waits for whose running task. No cycle exists yet, so the chain ends.
bool engine::closes_cycle(const worker& self, const nested_wait& wait) noexcept {
  for (const nested_wait* link = &wait; link != nullptr && link->tasks.size() == 1;) {
    const operation& awaited = *link->tasks.front();
    if (awaited.phase.load() != op_phase::running || (link->signal.status.load() & link->flags) != 0) break;
    // Relaxed: see run_started.
    const worker* runner = awaited.owner.get() == &self.pool ? awaited.runner.load(relaxed) : nullptr;
    if (runner == &self) return true;
    link = runner != nullptr ? runner->wait : nullptr;
  }
  return false;
}

/// When every worker is blocked and none can be added, one that waits for a queued task runs it. If only
/// those that may not could, and nothing else can end their waits, one of their tasks fails.
void engine::resolve_stall() noexcept {
  if (blocked_ != crew_.size() || paused_ || (threads_ < limits_.max && retry_at_ == never)) return;
  nested_wait* best = nullptr;
  operation* best_task = nullptr;
  bool all_wait = true;
  for (const worker& each : crew_) {
    nested_wait* wait = each.wait;
    all_wait = all_wait && wait != nullptr;
    if (wait == nullptr) continue;
    if ((wait->signal.status.load() & (wait->flags | operation::nudged)) != 0) return;
    const auto queued = std::ranges::find_if(wait->tasks, [&](const operation* task) {
      return task->owner.get() == this && task->phase.load() == op_phase::waiting;
    });
    if (queued != wait->tasks.end() && (best == nullptr || (wait->may_help && !best->may_help))) {
      best = wait;
      best_task = *queued;
    }
  }
  if (best == nullptr || !(best->may_help || all_wait)) return;
  best->chosen = best_task;
  nudge(*best);
}

}  // namespace tidepool::detail

namespace tidepool {

blocking_section::blocking_section() noexcept : worker_(detail::here.innermost) {
  if (worker_ != nullptr && !worker_->active) worker_ = nullptr;
  if (worker_ != nullptr) worker_->pool.begin_blocking(*worker_);
}

blocking_section::~blocking_section() {
  if (worker_ != nullptr) worker_->pool.end_blocking(*worker_);
}

}  // namespace tidepool
