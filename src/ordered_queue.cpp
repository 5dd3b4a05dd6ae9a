// SPDX-License-Identifier: BSL-1.0
// Puts a policy that knows nothing of threads behind a lane's locks and counts.
#include "lane.hpp"

namespace tidepool::detail {

/// The policy replaces the inbox, and is only called under the outbox's lock. A task that the policy lets go
/// of lands in the outbox with a verdict, so the worker that takes it fails it outside every lock.
class ordered_queue final : public lane {
 public:
  ordered_queue(const doorbell& bell, std::unique_ptr<task_order> order) noexcept
      : lane(bell), order_(std::move(order)) {}

  ~ordered_queue() override { order_.reset(); }

  bool offer_shared(job& added, std::shared_ptr<engine>& ring) override { return offer_exactly(added, ring); }

  job* pop_any(seat* /*own*/, bool& taker) noexcept override {
    take_turn();
    const std::lock_guard lock(out_.lock, std::adopt_lock);
    return take(&task_order::pop, taker);
  }

  job* evict() noexcept override {
    bool taker = false;
    const spin_guard lock(out_.lock);
    return take(&task_order::evict, taker);
  }

  std::exception_ptr take_fault() noexcept override {
    if (!faulted_.get()) return nullptr;
    const std::lock_guard lock(out_.lock);
    faulted_.set(false);
    return std::exchange(fault_, nullptr);
  }

  void take_from_policy(job& dropped, error verdict) noexcept {
    if (dropped.place == job_place::tombstone) return bury(dropped);
    if (!rescuing_) dropped.verdict = verdict;
    out_.outbox.push(dropped);
  }

 private:
  void store(job& added) override {
    try {
      order_->push(queued_task(added, *this));
    } catch (...) {
      const bool came_back =
          !out_.outbox.extract_if([&](const job& each) { return &each == &added; }).empty();
      added.verdict = {};
      if (came_back) throw;
      note_fault();
    }
    stocked_.update(true);
  }

  void sweep_policy() noexcept {
    erase_if([](const queued_task& each) { return each.job_->place == job_place::tombstone; });
  }

  void sweep() noexcept override {
    sweep_policy();
    lane::sweep();
  }

  job* take(std::optional<queued_task> (task_order::*how)(), bool& taker) noexcept {
    job* taken = pop_outbox();
    if (taken == nullptr && size() > 0) taken = ask_policy(how);
    hand_out(taken, taker);
    if (size() != 0) return taken;
    stocked_.update(false);
    if (out_.tombstones != 0) sweep_policy();
    return taken;
  }

  job* ask_policy(std::optional<queued_task> (task_order::*how)()) noexcept {
    try {
      while (std::optional<queued_task> next = (*order_.*how)()) {
        if (next->job_ != nullptr && next->job_->place != job_place::tombstone) {
          return std::exchange(next->job_, nullptr);
        }
      }
    } catch (...) {
      note_fault();
    }
    if (job* shed = pop_outbox()) return shed;
    // The policy has tasks and gave none. They lose their order, and are not lost.
    rescuing_ = true;
    erase_if([](const queued_task& /*each*/) { return true; });
    rescuing_ = false;
    return pop_outbox();
  }

  void erase_if(bool (*predicate)(const queued_task&)) noexcept {
    try {
      order_->erase_if(predicate);
    } catch (...) {
      note_fault();
    }
  }

  void note_fault() noexcept {
    if (!fault_) fault_ = std::current_exception();
    faulted_.set(true);
  }

  std::unique_ptr<task_order> order_;
  std::exception_ptr fault_;
  gauge<bool> faulted_;
  bool rescuing_ = false;
};

std::unique_ptr<work_queue> make_ordered_queue(const doorbell& bell, std::unique_ptr<task_order> order) {
  return std::make_unique<ordered_queue>(bell, std::move(order));
}

}  // namespace tidepool::detail

namespace tidepool {

std::chrono::steady_clock::time_point queued_task::deadline() const noexcept {
  const detail::operation* operation = detail::as_operation(*job_);
  return operation != nullptr ? operation->deadline : detail::never;
}

void queued_task::give_back(error verdict) noexcept {
  home_->take_from_policy(*std::exchange(job_, nullptr), verdict);
}

}  // namespace tidepool
