// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <tidepool/detail/config.hpp>
#include <tidepool/detail/job.hpp>

#include <chrono>
#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

namespace tidepool {

namespace detail {
class ordered_queue;

/// Whether the engine implements the policy itself.
template <class Queue>
inline constexpr bool is_built_in = false;
}  // namespace detail

/// A task while a queue policy holds it. It must not leave the policy, other than by `pop` or `evict`.
class TIDEPOOL_DECL queued_task {
 public:
  /// Leaves `other` empty.
  queued_task(queued_task&& other) noexcept : job_(std::exchange(other.job_, nullptr)), home_(other.home_) {}

  /// Discards what this one held.
  queued_task& operator=(queued_task other) noexcept {
    std::swap(job_, other.job_);
    std::swap(home_, other.home_);
    return *this;
  }

  /// A task that the policy destroys completes with `error::discarded`.
  ~queued_task() {
    if (job_ != nullptr) give_back(error::discarded);
  }

  /// The task's `task_options::priority`.
  [[nodiscard]] int priority() const noexcept { return job_->priority; }

  /// The task's `task_options::deadline`.
  [[nodiscard]] std::chrono::steady_clock::time_point deadline() const noexcept;

  /// Sheds the task: it completes with `error::expired`, and this object is empty.
  void expire() noexcept { give_back(error::expired); }

 private:
  friend class detail::ordered_queue;

  queued_task(detail::job& task, detail::ordered_queue& home) noexcept : job_(&task), home_(&home) {}
  void give_back(error verdict) noexcept;

  detail::job* job_;
  detail::ordered_queue* home_;
};

/// A queue policy that the user writes: a container of `queued_task`. The pool calls it under a lock, so it
/// needs none, and must not call the pool. It may also have `evict()`, which picks the victim of
/// `reject::discard_oldest` in place of `pop()`.
template <class Queue>
concept custom_queue_policy =
    std::move_constructible<Queue> &&
    requires(Queue& queue, queued_task task, bool (*predicate)(const queued_task&)) {
      queue.push(std::move(task));
      { queue.pop() } -> std::same_as<std::optional<queued_task>>;
      queue.erase_if(predicate);
    };

namespace detail {
/// Stands in for the built-in queues, so that the concept is no disjunction and an error names what is
/// missing.
struct model_queue {
  void push(queued_task task);
  std::optional<queued_task> pop();
  void erase_if(bool (*predicate)(const queued_task&));
};
}  // namespace detail

/// What `basic_thread_pool` takes: one of the library's queues, or a `custom_queue_policy`.
template <class Queue>
concept queue_policy =
    custom_queue_policy<std::conditional_t<detail::is_built_in<Queue>, detail::model_queue, Queue>>;

}  // namespace tidepool
