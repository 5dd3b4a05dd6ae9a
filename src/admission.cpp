// SPDX-License-Identifier: BSL-1.0
// How tasks and handlers get in.
#include <tidepool/detail/make_job.hpp>

#include "engine.hpp"

namespace tidepool::detail {
namespace {

/// Gives a task from `execute` what only operations have: a deadline, a context, and an outcome.
class wrapped_task final : public operation {
 public:
  explicit wrapped_task(job_ptr task) noexcept : task_(std::move(task)) {
    readerless = true;
    sample = task_->sample;
  }

  void invoke(const std::stop_token& stop) override { task_.release()->invoke(stop); }
  void drop_function() noexcept override { task_.reset(); }

 private:
  void dispose() noexcept override { unmake_job(this); }

  job_ptr task_;
};

constexpr gate wide_open{unbounded};

}  // namespace

BOOST_NOINLINE void engine::answer() noexcept {
  // A worker that queues completions from the reactor is about to look for work itself.
  if (here.watching != this) const section reconciles(*this);
}

BOOST_FORCEINLINE bool engine::offer(work_queue& queue, job& added, seat* worker::* own) {
  worker* self = steals_ ? active_worker_in(*this) : nullptr;
  std::shared_ptr<engine> ring;
  if (!queue.offer(added, self != nullptr ? self->*own : nullptr, ring)) return false;
  if (ring) answer();
  return true;
}

BOOST_FORCEINLINE error engine::execute(job& task, const task_options& options, when_full full) {
  task.priority = options.priority;
  task.sample = sampler_.stamp();
  try {
    if (options.deadline == never && !hooks_.capture_context && offer(*tasks_, task, &worker::task_seat))
      return {};
  } catch (...) {
    task.destroy();
    const section lock(*this);
    ++totals_.admitted;
    ++totals_.failed;
    throw;
  }
  return execute_slowly(task, options, full);
}

BOOST_NOINLINE error engine::execute_slowly(job& task, const task_options& options, when_full full) {
  job_ptr held(&task);
  const operation_ptr wrapped(make_job<wrapped_task, arena::tasks>(std::move(held)), false);
  detail::prepare(*this, *wrapped, options);
  submit(*wrapped, full);
  if (!wrapped->ready()) return wrapped->disown(), error{};
  if (wrapped->exception) std::rethrow_exception(wrapped->take_error());
  const auto outcome = static_cast<error>(wrapped->code.value());
  return outcome == error::discarded || outcome == error::expired ? error{} : outcome;
}

void engine::prepare(operation& task, const task_options& options) {
  worker* self = active_worker_in(*this);
  if (self != nullptr && !self->lease) {
    self->lease = {std::make_shared<std::shared_ptr<engine>>(shared_from_this()), this};
  }
  task.owner = self != nullptr ? self->lease : shared_from_this();
  task.priority = options.priority;
  task.deadline = options.deadline;
  task.abandon_on_cancel = options.abandon_on_cancel;
  if (!hooks_.capture_context) return;
  operation::context_type context = hooks_.capture_context();
  if (context) task.context = std::make_unique<operation::context_type>(std::move(context));
}

void engine::submit(operation& task, when_full full) noexcept {
  if (!task.readerless) task.sample = sampler_.stamp();
  // From here on, a worker that waits for the task may run it.
  if (full >= when_full::wait_async && !task.advance(op_phase::loose, op_phase::waiting))
    return task.destroy();
  const operation_ptr timed(task.deadline != never ? &task : nullptr);
  try {
    if (full != when_full::go_ahead && offer(*tasks_, task, &worker::task_seat))
      return timed ? remember_deadline(*timed) : void();
  } catch (...) {
    const section lock(*this);
    ++totals_.admitted;
    return drop_throwing(task);
  }
  admit(task, full);
}

void engine::admit(operation& task, when_full full) noexcept {
  const operation_ptr keeps_engine(&task);
  sequel next = sequel::none;
  rejection_policy policy = reject::abort;
  {
    const section lock(*this);
    ++totals_.admitted;
    if (const error refusal = closed_to(full); refusal != error{}) return drop(task, refusal);
    if (task.deadline != never) track(task);
    try {
      if (full == when_full::go_ahead) {
        ahead_.push(task);
        ++ahead_count_;
      } else if (waiter_count_ != 0 || !place(task, true)) {
        next = overflow(task, full);
        if (next == sequel::hand_over) policy = limits_.on_full;
      }
    } catch (...) {
      drop_throwing(task);
    }
  }
  follow(next, task, policy);
}

error engine::closed_to(when_full full) const noexcept {
  const worker* self = active_worker_in(*this);
  const bool from_task = self != nullptr && self->open_tasks != 0;
  const bool too_late = destroying_ && !from_task && full != when_full::pledged;
  if (full == when_full::go_ahead) {
    return state() >= run_state::stop || (too_late && pledges_ == 0) ? error::discarded : error{};
  }
  return state() != run_state::running || too_late ? error::shut_down : error{};
}

bool engine::pledge(when_full full) noexcept {
  const std::lock_guard lock(mutex_);
  if (closed_to(full) != error{}) return false;
  ++pledges_;
  return true;
}

void engine::redeem() noexcept {
  std::unique_lock plain(mutex_);
  if (--pledges_ != 0 || !destroying_) return;
  const std::shared_ptr<engine> hold = shared_from_this();
  plain.unlock();
  const section lock(*this);
}

/// The three stages. False if the pool is full.
bool engine::place(operation& task, bool threads_start) {
  const bool may_grow = threads_start && !paused_ && threads_ < limits_.max;
  const bool thread_first = may_grow && below_core();
  if (!thread_first && tasks_->push(task, threads_start ? stage_two() : gate{limits_.capacity, !paused_}))
    return true;
  if (may_grow) start_thread(&task);
  return may_grow;
}

gate engine::stage_two() const noexcept {
  const bool thread_goes_first =
      limits_.growth == growth::threads_first && threads_ < limits_.max && !paused_;
  return {thread_goes_first ? 0 : limits_.capacity, !paused_};
}

void engine::admit_waiters() noexcept {
  while (!waiters_.empty()) {
    operation& first = waiters_.front();
    // Once it is queued, a worker may finish and free it.
    const operation_ptr hold(&first);
    waiters_.pop_front();
    try {
      if (!place(first, retry_at_ == never)) return waiters_.push_front(first);
      // A first job's submitter is released too, though its thread may yet fail to start.
      if ((first.status.fetch_or(operation::admitted) & operation::parked) != 0) unpark_later(&first.status);
    } catch (...) {
      drop_throwing(first);
    }
    --waiter_count_;
  }
}

void engine::post(job& handler) noexcept {
  if (here.catcher != nullptr && &here.catcher->pool == this && handler.kind == job_kind::handler &&
      handlers_->looks_empty()) [[unlikely]] {
    std::exchange(here.catcher, nullptr)->caught = &handler;
    return;
  }
  if (!offer(*handlers_, handler, &worker::handler_seat)) post_slowly(handler);
}

BOOST_NOINLINE void engine::post_slowly(job& handler) noexcept {
  const std::shared_ptr<engine> hold = shared_from_this();
  const section lock(*this);
  if (state() >= run_state::stop) return shelve(handler);
  handlers_->push(handler, wide_open);
  if (threads_ < limits_.core && retry_at_ == never) start_thread(nullptr);
}

void engine::post_aside(job& completion) noexcept {
  const std::shared_ptr<engine> hold = shared_from_this();
  const section lock(*this);
  shelve(completion);
}

void engine::shelve(job& handler) noexcept {
  (gone_ ? errands_.drops : handler.kind == job_kind::completion ? late_ : dead_).push(handler);
}

error execute(engine& pool, job* task, const task_options& options, when_full full) {
  return pool.execute(*task, options, full);
}

void prepare(engine& pool, operation& task, const task_options& options) {
  job_ptr pools_hold(&task);
  pool.prepare(task, options);
  static_cast<void>(pools_hold.release());
}

void submit(operation& task, when_full full) noexcept { task.owner->submit(task, full); }
bool pledge(engine& pool, when_full full) noexcept { return pool.pledge(full); }
void redeem(engine& pool) noexcept { pool.redeem(); }
void post(engine& pool, job* handler) noexcept { pool.post(*handler); }
void post_aside(engine& pool, job* completion) noexcept { pool.post_aside(*completion); }

}  // namespace tidepool::detail
