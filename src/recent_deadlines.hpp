// SPDX-License-Identifier: BSL-1.0
// The last tasks that were queued with a deadline. Most start long before it, so they are only sorted by it
// if they still wait when they are pushed out of here, or when the earliest deadline here has come.
#pragma once

#include <tidepool/detail/operation.hpp>

#include <algorithm>
#include <boost/circular_buffer.hpp>
#include <cstddef>
#include <utility>

#include "sharing.hpp"

namespace tidepool::detail {

/// It holds each task, so that starting one need not touch it.
class alignas(apart) recent_deadlines {
 public:
  using task_ring = boost::circular_buffer<operation_ptr>;

  /// Takes `task`, and leaves in its place one that there is no room for, if any. True if `due` has changed.
  bool add(operation_ptr& task) {
    const spin_guard guard(lock_);
    if (closed_) return false;
    make_room();
    // Finished tasks are let go of soon, however far off their deadlines were.
    const time_point due = std::min(task->deadline, tasks_.empty() ? now() + longest_stay : never);
    operation_ptr oldest = tasks_.full() ? std::move(tasks_.front()) : nullptr;
    tasks_.push_back(std::exchange(task, std::move(oldest)));
    if (due >= due_.get()) return false;
    due_.set(due);
    return true;
  }

  /// When `take_all` must be called.
  [[nodiscard]] time_point due() const noexcept { return due_.get(); }

  task_ring take_all(bool and_close) noexcept {
    const spin_guard guard(lock_);
    closed_ = closed_ || and_close;
    due_.set(never);
    return std::move(tasks_);
  }

 private:
  static constexpr std::size_t most_tasks = 16384;
  static constexpr std::size_t between_sweeps = 32;
  static constexpr std::chrono::seconds longest_stay{1};

  void make_room() {
    if (++added_ % between_sweeps == 0) {
      for (std::size_t left = 2 * between_sweeps; left != 0 && tasks_.size() > 1;
           --left, tasks_.pop_front()) {
        if (tasks_.front()->phase.load() == op_phase::waiting) break;
      }
    }

    if (tasks_.full() && tasks_.size() < most_tasks)
      tasks_.set_capacity(std::max(2 * tasks_.size(), between_sweeps));
  }

  gauge<time_point> due_{never};
  alignas(apart) spin_lock lock_;
  bool closed_ = false;
  std::size_t added_ = 0;
  task_ring tasks_;
};

}  // namespace tidepool::detail
