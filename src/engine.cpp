// SPDX-License-Identifier: BSL-1.0
// Construction, settings and statistics.
#include "engine.hpp"

#include <tidepool/thread_pool.hpp>

#include <algorithm>
#include <atomic>

#include "lane.hpp"

namespace tidepool::detail {
namespace {

std::uint64_t next_id() noexcept {
  static constinit std::atomic<std::uint64_t> last{0};
  return ++last;
}

std::unique_ptr<work_queue> make_queue(const doorbell& bell, queue_choice choice) {
  if (auto* order = std::get_if<std::unique_ptr<task_order>>(&choice)) {
    return make_ordered_queue(bell, std::move(*order));
  }
  if (std::holds_alternative<lockfree_queue>(choice)) return make_lockfree_queue(bell);
  if (std::holds_alternative<work_stealing_queue>(choice)) return make_stealing_queue(bell);
  return std::make_unique<lane>(bell);
}

}  // namespace

engine::engine(thread_pool& pool, queue_choice queue, pool_options options, bool may_lack_threads)
    : pool_(pool),
      hooks_(std::move(options)),
      id_(next_id()),
      may_lack_threads_(may_lack_threads),
      steals_(std::holds_alternative<work_stealing_queue>(queue)),
      helps_while_waiting_(steals_ && std::get<work_stealing_queue>(queue).help_while_waiting),
      observes_tasks_(hooks_.before_task || hooks_.after_task || error_sink::is_fatal(hooks_)),
      has_policy_(std::holds_alternative<std::unique_ptr<task_order>>(queue)),
      cpus_(hooks_.growth == growth::adaptive ? available_cpus() : schedulable_cpus()),
      most_spinners_(static_cast<std::uint32_t>(cpus_ < 2 ? 0 : 1 + cpus_ / 16)),
      starter_(hooks_),
      stop_token_(stop_source_.get_token()),
      tasks_(make_queue(bell_, std::move(queue))),
      handlers_(make_queue(bell_, steals_ ? queue_choice(work_stealing_queue{}) : fifo_queue{})),
      bell_(*this),
      sampler_(id_, hooks_.histograms),
      errors_(hooks_),
      reactor_(pool, errors_),
      cpu_claims_(numbered_cpus()),
      limits_(limits::of(hooks_, may_lack_threads)) {
  publish();
}

pool_options engine::options() {
  pool_options current = hooks_;
  std::unique_lock lock(mutex_);
  const limits in_force = limits_;
  lock.unlock();
  in_force.copy_to(current);
  return current;
}

void engine::reconfigure(const std::function<void(pool_options&)>& edit) {
  const std::lock_guard one_at_a_time(reconfiguring_);
  pool_options edited = options();
  edit(edited);
  limits wanted = limits::of(edited, may_lack_threads_);
  const section lock(*this);
  std::swap(limits_, wanted);
  adapting_.reset();
  adaptive_target_ = 0;
  wake_all();
}

totals engine::tally() const noexcept {
  totals all = totals_;
  for (const worker& each : crew_) {
    all.completed += each.completed.get();
    all.failed += each.failed.get();
    all.handled += each.handled.get();
  }
  // Last, so that no task is seen finished and not submitted.
  all.admitted += tasks_->offered();
  return all;
}

pool_stats engine::stats() {
  pool_stats stats{.name = hooks_.name, .id = id_};
  const std::lock_guard lock(mutex_);
  timings_.add_to(stats.queue_wait, stats.run_time);
  for (worker& each : crew_) each.timed.add_to(stats.queue_wait, stats.run_time);
  stats.state = state();
  stats.core_threads = limits_.core;
  stats.max_threads = limits_.max;
  stats.queue_capacity = static_cast<std::size_t>(limits_.capacity);
  stats.threads = threads_;
  stats.active_threads = static_cast<std::size_t>(
      std::ranges::count_if(crew_, [](const worker& each) { return each.own_thread && each.busy.load(); }));

  // A task above the capacity is not waiting: it has been handed to a worker that is about to take it.
  const census tasks = tasks_->count();
  const std::ptrdiff_t handed_over =
      std::clamp<std::ptrdiff_t>(tasks.shared - limits_.capacity, 0, tasks.takers);
  stats.queued = static_cast<std::size_t>(tasks.size - handed_over) + ahead_count_;
  stats.queued_handlers = static_cast<std::size_t>(handlers_->count().size);
  stats.waiting = waiter_count_;

  const totals all = tally();
  stats.largest_threads = all.largest_threads;
  stats.threads_started = all.threads_started;
  stats.threads_reaped = all.threads_reaped;
  stats.submitted = all.admitted;
  stats.completed = all.completed;
  stats.failed = all.failed;
  stats.rejected = all.rejected;
  stats.discarded = all.discarded;
  stats.expired = all.expired;
  stats.cancelled = all.cancelled;
  return stats;
}

std::size_t engine::occupancy() noexcept {
  const std::lock_guard lock(mutex_);
  return limits_.max + crew_.size() - threads_;
}

void engine::report(std::exception_ptr exception) noexcept {
  std::unique_lock lock(mutex_);
  const bool pool_exists = !gone_;
  if (pool_exists) ++visitors_;
  lock.unlock();
  // What on_error refers to need not outlive the pool.
  if (!pool_exists) return errors_.log(exception);
  const visit reporting(*this);
  errors_.report(std::move(exception));
}

}  // namespace tidepool::detail
