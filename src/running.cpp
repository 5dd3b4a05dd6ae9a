// SPDX-License-Identifier: BSL-1.0
// Runs a task that is an operation.
#include "running.hpp"

namespace tidepool::detail {

void engine::report_failure(std::exception_ptr failure) noexcept {
  try {
    std::rethrow_exception(failure);
  } catch (const never_filled&) {
    return;
  } catch (...) {
    errors_.report(std::move(failure));
  }
}

/// Takes the pool's hold.
void engine::run_operation(worker* self, operation& task, bool between_jobs) {
  if (task.deadline != never && now() >= task.deadline) {
    if (between_jobs) become_taker(*self);
    const section lock(*this);
    return drop(task, error::expired);
  }
  const job_ptr pools_hold(&task);
  const bool starts = task.advance(op_phase::waiting, op_phase::running);
  if ((task.status.load() & operation::tracked) != 0) {
    const std::lock_guard lock(mutex_);
    untrack(task);
  }
  if (starts) run_started(self, task, between_jobs);
}

void engine::run_started(worker* self, operation& task, bool between_jobs) {
  // Relaxed: read under the mutex, where it only matters once this worker has taken the mutex to wait.
  task.runner.store(self, relaxed);
  bool failed = false;
  bool abandoned = false;
  {
    const task_frame frame(self);
    const bool uncaught = errors_.fatal() && between_jobs && self->own_thread && task.readerless;
    std::exception_ptr failure = call_task(self, task.sample, uncaught, [&] { task.call(stop_token_); });
    failed = static_cast<bool>(failure);
    task.drop_function();
    task.context.reset();
    abandoned = !task.advance(op_phase::running, op_phase::finished);
    if (abandoned) task.drop_result();
    if (failed && task.readerless) {
      report_failure(std::move(failure));
    } else if (failed && !abandoned) {
      task.exception = std::move(failure);
    }
  }

  if (self != nullptr && !abandoned) {
    (failed ? self->failed : self->completed).add();
    // A nested task is part of its parent's turn.
    if (!between_jobs && self->ahead_mark != 0) ++self->ahead_mark;
  } else {
    const std::lock_guard lock(mutex_);
    ++(abandoned ? totals_.cancelled : failed ? totals_.failed : totals_.completed);
  }
  if (abandoned) return;

  // A continuation that comes later is queued, as a task may be left to this worker by then.
  const bool continues = between_jobs && (task.status.load() & operation::continued) != 0;
  // The place is free before the result is visible.
  if (between_jobs && !task.readerless) {
    become_taker(*self);
    if (!continues) self->look_free();
  }
  task.publish(continues);
}

void engine::run_nested(worker* self, operation& task, bool started) noexcept {
  ++here.nesting;
  if (started) {
    run_started(self, task, false);
  } else {
    run_operation(self, task, false);
  }
  --here.nesting;
}

}  // namespace tidepool::detail
