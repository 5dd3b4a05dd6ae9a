// SPDX-License-Identifier: BSL-1.0
// What surrounds every task: hooks, timing and counts.
#pragma once

#include <tidepool/detail/function_job.hpp>

#include "engine.hpp"

namespace tidepool::detail {

/// Marks a worker, if there is one, as inside a task until its function has been destroyed.
class engine::task_frame {
 public:
  BOOST_FORCEINLINE explicit task_frame(worker* self) noexcept : self_(self) {
    if (self == nullptr) return;
    was_in_task_ = std::exchange(self->in_task, true);
    ++self->open_tasks;
  }

  BOOST_FORCEINLINE ~task_frame() {
    if (self_ == nullptr) return;
    self_->in_task = was_in_task_;
    --self_->open_tasks;
  }

  task_frame(const task_frame&) = delete;
  task_frame& operator=(const task_frame&) = delete;

 private:
  worker* self_;
  bool was_in_task_ = false;
};

/// With `uncaught`, no frame catches the task's exception, so the process ends at the throw.
template <class Body>
std::exception_ptr engine::call_task(worker* self, std::uint64_t sample, bool uncaught, Body body) {
  const time_point started = sample != 0 ? now() : time_point();
  std::exception_ptr failure;
  const auto attempt = [&] {
    try {
      if (hooks_.before_task) hooks_.before_task();
      body();
    } catch (const never_filled&) {
      failure = std::current_exception();
    }
  };
  if (uncaught) {
    attempt();
  } else {
    try {
      attempt();
    } catch (...) {
      failure = std::current_exception();
    }
  }
  if (sample != 0) (self != nullptr ? self->timed : timings_).record(sample, started);
  if (hooks_.after_task) errors_.call(hooks_.after_task, failure);
  return failure;
}

/// False if the pool was paused just as the worker took this task, which then goes ahead of the queue.
BOOST_FORCEINLINE bool engine::may_start(job& found) noexcept {
  if ((alerts_.load() & (alert_paused | alert_waiters)) == 0 || !found.is_task()) [[likely]]
    return true;
  const section lock(*this);
  if (!paused_) return true;
  ahead_.push(found);
  ++ahead_count_;
  return false;
}

inline void engine::become_taker(worker& self) noexcept {
  if (!self.taker && self.enlisted) {
    self.taker = true;
    tasks_->add_taker();
  }
}

}  // namespace tidepool::detail
