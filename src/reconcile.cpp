// SPDX-License-Identifier: BSL-1.0
// The one place that turns the pool's state into action. Every section ends here.
#include <algorithm>

#include "engine.hpp"

namespace tidepool::detail {

engine::section::~section() {
  pool_.reconcile();
  errands& pending = pool_.errands_;
  if (pending.unpark_count == 0 && pending.launches == nullptr && !pending.need_visit()) {
    pool_.mutex_.unlock();
    return;
  }
  errands due{pending.unparks,
              std::exchange(pending.unpark_count, 0),
              std::exchange(pending.launches, nullptr),
              std::move(pending.drops),
              std::exchange(pending.fault, nullptr),
              std::exchange(pending.request_stop, false),
              std::exchange(pending.tidy, false)};
  // The pool may be destroyed as soon as the mutex is free, and unparking needs nothing of it.
  const bool needs_engine = due.launches != nullptr || due.need_visit();
  const std::shared_ptr<engine> hold = needs_engine ? pool_.shared_from_this() : nullptr;
  if (due.need_visit()) ++pool_.visitors_;
  pool_.mutex_.unlock();
  for (std::size_t each = 0; each < due.unpark_count; ++each) unpark(due.unparks[each]);
  if (needs_engine) hold->run_errands(due);
}

void engine::run_errands(errands& due) noexcept {
  while (worker* fresh = due.launches) {
    due.launches = fresh->next_launch;
    launch(*fresh);
  }
  if (!due.need_visit()) return;
  visit running(*this);
  running.tidies = due.tidy;
  if (due.request_stop) stop_source_.request_stop();
  if (due.fault) errors_.report(std::move(due.fault));
  while (job* dropped = due.drops.pop()) finish_drop(*dropped);
  if (!due.tidy) return;
  errors_.call(hooks_.on_terminated);
  const section lock(*this);
  state_.store(run_state::terminated);
}

visit::~visit() {
  here.visits = outer;
  if (pool == nullptr) return;
  const engine::section lock(*pool);
  --pool->visitors_;
}

void engine::unpark_later(const void* word) noexcept {
  if (errands_.unpark_count == errands_.unparks.size()) return unpark(word);
  errands_.unparks[errands_.unpark_count++] = word;
}

/// Publishing comes before looking at the queues: a producer or worker that missed the news has left its
/// trace there.
void engine::reconcile() noexcept {
  if (retry_at_ != never && now() >= retry_at_) retry_at_ = never;
  publish();
  if (state() < run_state::stop) {
    admit_waiters();
    staff();
    if (blocked_ != 0) resolve_stall();
    keep_reactor_watched();
  }
  advance();
  publish();
  summon_monitor();
}

void engine::publish() noexcept {
  const bool stopped = state() >= run_state::stop;
  const bool may_grow = threads_ < limits_.max;

  const bool tasks_shut =
      state() != run_state::running || sealed_ || destroying_ || (below_core() && !paused_);
  tasks_->publish(tasks_shut || waiter_count_ != 0 ? gate{} : stage_two(), !tasks_shut && !paused_);

  // A lone worker keeps handlers in order by leaving its seat empty.
  const bool handlers_shut = stopped || sealed_ || threads_ < limits_.core;
  const gate handlers_gate{may_grow ? limits_.capacity : std::ptrdiff_t{unbounded}};
  handlers_->publish(handlers_shut ? gate{} : handlers_gate, !handlers_shut && crew_.size() > 1);

  std::uint32_t alerts = 0;
  if (paused_) alerts |= alert_paused;
  if (stopped) alerts |= alert_stopped;
  if (waiter_count_ != 0) alerts |= alert_waiters;
  if (has_surplus()) alerts |= alert_surplus;
  if (ahead_count_ != 0 && !paused_) alerts |= alert_ahead;
  if (!events(milestone::drained).empty()) alerts |= alert_draining;
  if (unwatched()) alerts |= alert_unwatched;
  if (workers_poll_) alerts |= alert_poll;
  if (alerts_.load() != alerts) alerts_.store(alerts);

  const bool would_adapt = limits_.growth == growth::adaptive && !adapting_;
  const bool would_grow = may_grow && (wants_thread() || crowded_ || would_adapt);
  bell_.set_answerable(!sleepers_.empty() || would_grow || idle_helper() != nullptr);
  recruits_.update(std::min(static_cast<int>(sleepers_.size()) + (would_grow ? 1 : 0), reactor::batch - 1));
}

/// Whether a task starts a thread before it tries the queue.
bool engine::below_core() const noexcept {
  return threads_ < limits_.max && (threads_ < limits_.core || threads_ == 0);
}

/// The threads that waiting work gets under any growth: the core, and a spare for each blocked worker.
std::size_t engine::threads_owed() const noexcept {
  return std::max<std::size_t>(limits_.core, 1) + blocked_;
}

/// Whether any waiting job at all is reason for another thread.
bool engine::wants_thread() const noexcept {
  return limits_.growth == growth::threads_first || threads_ < adaptive_target_ || threads_ < threads_owed();
}

bool engine::has_surplus() const noexcept {
  const bool above_target =
      adaptive_target_ != 0 && threads_ > adaptive_target_ && !crowded_ && threads_ > threads_owed();
  return threads_ > limits_.max || above_target;
}

bool engine::has_idle_worker() const noexcept { return !sleepers_.empty() || bell_.searchers() != 0; }

std::ptrdiff_t engine::runnable() noexcept {
  return handlers_->count().size +
         (paused_ ? 0 : tasks_->count().size + static_cast<std::ptrdiff_t>(ahead_count_));
}

/// The queued tasks that no running worker is on its way to. A taker is, unless it is inside a completion.
std::ptrdiff_t engine::unattended_tasks() noexcept {
  // Counted first: a worker turns busy after it has taken its task.
  const std::ptrdiff_t free =
      std::ranges::count_if(crew_, [](const worker& each) { return !each.busy.load(); });
  const census tasks = tasks_->count();
  const auto starting = static_cast<std::ptrdiff_t>(starting_idle_);
  return std::max<std::ptrdiff_t>(tasks.size - std::min(tasks.takers, free) + starting, 0);
}

/// Sees to it that a worker is coming for what waits. It wakes one at most, which in turn wakes the next.
void engine::staff() noexcept {
  nested_wait* const helper = idle_helper();
  if (sleepers_.empty() && threads_ >= limits_.max && !adapting_ && helper == nullptr) return;
  const std::ptrdiff_t handlers = handlers_->count().size;
  const census tasks = paused_ ? census{} : tasks_->count();
  const std::ptrdiff_t ahead = paused_ ? 0 : static_cast<std::ptrdiff_t>(ahead_count_);
  const auto coming = [&] { return static_cast<std::ptrdiff_t>(starting_idle_); };

  // Threads that are starting idle are among the takers already.
  const std::ptrdiff_t backlog = std::max(handlers + ahead, tasks.unclaimed() + coming());
  const bool crowded = backlog > limits_.capacity;
  if (std::exchange(crowded_, crowded) != crowded) publish();

  if (handlers + tasks.size + ahead == 0 || bell_.searchers() != 0) return;
  if (!sleepers_.empty()) return wake_sleeper();
  if (helper != nullptr && handlers == 0) return nudge(*helper);

  const std::ptrdiff_t waiting = handlers + ahead + (tasks.size != 0 ? unattended_tasks() : 0);
  while (threads_ < limits_.max && retry_at_ == never && waiting > coming() &&
         (wants_thread() || backlog - coming() > limits_.capacity)) {
    start_thread(nullptr);
  }
  // No thread comes for the handlers, so the helper need not make way for one.
  if (helper != nullptr && tasks.size + ahead != 0 && coming() == 0) nudge(*helper);
  if (limits_.growth == growth::adaptive && !adapting_) adapt(now());
}

}  // namespace tidepool::detail
