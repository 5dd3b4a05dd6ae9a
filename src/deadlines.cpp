// SPDX-License-Identifier: BSL-1.0
// Keeps the deadlines of waiting tasks in order, so that the monitor can expire them while no worker is free.
#include <algorithm>

#include "engine.hpp"

namespace tidepool::detail {

/// For a task that has just been queued without a section. The task keeps the engine.
void engine::remember_deadline(operation& task) noexcept {
  operation_ptr exchanged(&task);
  bool monitor_is_late = false;
  try {
    monitor_is_late = recent_deadlines_.add(exchanged);
  } catch (...) {
    report(std::current_exception());
  }
  if (exchanged && exchanged->phase.load() == op_phase::waiting) {
    const std::lock_guard lock(mutex_);
    track(*exchanged);
    monitor_is_late = monitor_is_late || next_duty() < monitor_wakes_;
  }
  if (monitor_is_late) const section summons_it(*this);
}

/// A worker starts a task and then looks at the flag, so one of the two sees the other.
void engine::track(operation& task) noexcept {
  task.status.fetch_or(operation::tracked);
  if (task.phase.load() == op_phase::waiting) deadlines_.insert(deadlines_.end(), task);
}

void engine::untrack(operation& task) noexcept {
  if (task.deadline_hook.is_linked()) deadlines_.erase(deadlines_.iterator_to(task));
}

/// A task whose deadline has passed, if there is one.
operation_ptr engine::take_expired(time_point time) noexcept {
  if (time >= recent_deadlines_.due()) {
    for (const operation_ptr& each : recent_deadlines_.take_all(false)) track(*each);
  }
  if (deadlines_.empty() || time < deadlines_.begin()->deadline) return nullptr;
  operation_ptr expired(&*deadlines_.begin());
  untrack(*expired);
  return expired;
}

time_point engine::next_deadline() const noexcept {
  const time_point sorted = deadlines_.empty() ? never : deadlines_.begin()->deadline;
  return std::max(std::min(sorted, recent_deadlines_.due()), time_point());
}

}  // namespace tidepool::detail
