// SPDX-License-Identifier: BSL-1.0
// Tasks that a waiting task runs itself.
#include <algorithm>

#include "running.hpp"

namespace tidepool::detail {

bool engine::help_at_once(worker& self, operation& task) noexcept {
  if (task.phase.load() != op_phase::waiting || task.owner.get() != this) return false;
  if ((alerts_.load() & (alert_paused | alert_stopped)) != 0) return false;
  if (self.task_seat->take_back(task)) {
    run_nested(&self, task, false);
  } else {
    help(self, task);
  }
  return true;
}

/// Runs a task out of turn, unless somebody else has got to it.
void engine::help(worker& self, operation& task) noexcept {
  if (task.deadline != never && now() >= task.deadline)
    return static_cast<void>(withdraw(task, error::expired));
  job_ptr pools_hold;
  {
    const section lock(*this);
    if (paused_ || !task.advance(op_phase::waiting, op_phase::running)) return;
    if (unqueue(task)) pools_hold.reset(&task);
  }
  run_nested(&self, task, true);
}

/// For `help_while_waiting`. True if it took a task. A handler that waits needs a worker, so the waiter then
/// blocks, which lets a spare start. If none can, it is `nudged` to go on.
bool engine::help_with_any(worker& self, bool nudged) noexcept {
  const std::uint32_t alerts = alerts_.load();
  if ((alerts & (alert_paused | alert_stopped)) != 0) return false;
  if (!nudged && !handlers_->looks_empty()) return false;
  // A submitter that waits for room gets the queue's turn, as an overdue schedule would keep this worker for
  // good.
  if ((alerts & alert_waiters) != 0 && self.helped_ahead && tasks_->looks_empty()) {
    const section lock(*this);
    tasks_->add_taker();
    admit_waiters();
    tasks_->remove_taker();
  }
  job* task = nullptr;
  if ((alerts & alert_ahead) != 0 && (!self.helped_ahead || tasks_->looks_empty())) {
    const section lock(*this);
    task = take_ahead();
  }
  self.helped_ahead = task != nullptr;
  if (task == nullptr) task = tasks_->pop(self.task_seat);
  if (task == nullptr) return false;
  if (!may_start(*task)) return true;
  if (operation* with_outcome = as_operation(*task)) return run_nested(&self, *with_outcome, false), true;
  ++here.nesting;
  run_observed(self, *task);
  --here.nesting;
  return true;
}

void engine::nudge(nested_wait& wait) noexcept {
  if ((wait.signal.status.fetch_or(operation::nudged) & operation::parked) != 0)
    unpark_later(&wait.signal.status);
}

/// A wait that would take any task, and has not been told of one. It is as good as a sleeper.
nested_wait* engine::idle_helper() const noexcept {
  if (!helps_while_waiting_ || blocked_ == 0 || paused_) return nullptr;
  const auto found = std::ranges::find_if(crew_, [](const worker& each) {
    return each.wait != nullptr && each.wait->takes_any &&
           (each.wait->signal.status.load() & operation::nudged) == 0;
  });
  return found != crew_.end() ? found->wait : nullptr;
}

}  // namespace tidepool::detail
