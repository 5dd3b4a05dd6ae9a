// SPDX-License-Identifier: BSL-1.0
// A worker's round: find a job, run it. No frame from the thread's start to a job is noexcept, which
// terminate_on_error relies on.
#include "running.hpp"

namespace tidepool::detail {

namespace {

/// A worker stays free for a task through a completion, and past what is left of a task that has left a seat
/// out of turn.
bool occupies_worker(job& found) noexcept {
  const operation* task = as_operation(found);
  return found.kind != job_kind::completion && (task == nullptr || task->phase.load() == op_phase::waiting);
}

}  // namespace

/// Tasks and handlers take turns, so neither waits for the other's backlog.
BOOST_FORCEINLINE job* engine::take(worker& self, bool paused) noexcept {
  if (self.handlers_due != 0) {
    --self.handlers_due;
    if (job* handler = handlers_->pop(self.handler_seat)) return handler;
  }
  self.may_fetch = true;
  job* task = paused ? nullptr : tasks_->pop(self.task_seat, self.taker);
  self.handlers_due = task != nullptr ? 1 : 0;
  return task != nullptr ? task : handlers_->pop(self.handler_seat);
}

BOOST_FORCEINLINE void engine::begin(worker& self, job& found) noexcept {
  // Relaxed: its own value.
  const bool looked_free = !self.busy.load(relaxed);
  if (looked_free) self.busy.store(true);
  if (self.taker && occupies_worker(found)) stop_taking(self);
  if (self.searching) {
    stop_searching(self);
  } else if (looked_free) {
    pass_on_work();
  }
}

BOOST_FORCEINLINE job* engine::find(worker& self) noexcept {
  const std::uint32_t alerts = alerts_.load();
  job* found = nullptr;
  if (alerts != 0) [[unlikely]] {
    found = attend(self, alerts);
    if (!self.enlisted) return nullptr;
  }
  if (found == nullptr) found = take(self, (alerts & alert_paused) != 0);
  if (has_policy_) {
    if (std::exception_ptr fault = tasks_->take_fault()) errors_.report(std::move(fault));
  }
  if (found == nullptr) return nullptr;

  begin(self, *found);
  return may_start(*found) ? found : nullptr;
}

bool engine::must_leave(worker& self) noexcept {
  if (!self.enlisted) return true;
  const bool done = state() >= run_state::stop;
  if (!done && !(self.own_thread && has_surplus())) return false;
  if (!done) ++totals_.threads_reaped;
  dismiss(self);
  return true;
}

/// Returns a task that goes ahead of the queue, if it is the turn of one.
BOOST_NOINLINE job* engine::attend(worker& self, std::uint32_t alerts) noexcept {
  if ((alerts & (alert_poll | alert_stopped)) == alert_poll) poll_between_jobs(self);
  const bool aheads_turn =
      (alerts & alert_ahead) != 0 && (std::exchange(self.ahead_mark, 0) != self.jobs() + 1 ||
                                      (tasks_->looks_empty() && handlers_->looks_empty()));
  const bool may_be_drained = (alerts & alert_draining) != 0 && tasks_->looks_empty();
  // A waiter at capacity 0 needs a taker, which a worker with handlers to run, or a stocked seat, would never
  // become.
  const auto seat_gives_way = [&] {
    return steals_ && self.task_seat->looks_elsewhere_next() && tasks_->shared_looks_empty() &&
           (self.handlers_due == 0 || handlers_->looks_empty());
  };
  const bool waiters_turn = (alerts & (alert_waiters | alert_paused)) == alert_waiters &&
                            (seat_gives_way() || (self.handlers_due == 0 && tasks_->looks_empty()));
  if (waiters_turn) become_taker(self);
  if (!aheads_turn && !waiters_turn && !may_be_drained && (alerts & (alert_stopped | alert_surplus)) == 0)
    return nullptr;

  const section lock(*this);
  job* first = must_leave(self) || !aheads_turn ? nullptr : take_ahead();
  if (first != nullptr) self.ahead_mark = self.jobs() + 2;
  return first;
}

job* engine::take_ahead() noexcept {
  if (paused_ || ahead_.empty()) return nullptr;
  --ahead_count_;
  return ahead_.pop();
}

BOOST_FORCEINLINE void engine::run(worker& self, job& next) {
  if (next.kind == job_kind::handler && !errors_.fatal()) {
    errors_.call([&] { next.invoke(stop_token_); });
    self.handled.add();
    if (here.strand_intake != 0) pace_strand(self);
  } else if (next.kind != job_kind::task || next.verdict != error{}) {
    run_other(self, next);
  } else if (next.sample != 0 || observes_tasks_) {
    run_observed(self, next);
  } else {
    const task_frame frame(&self);
    try {
      next.invoke(stop_token_);
      self.completed.add();
    } catch (...) {
      report_failure(std::current_exception());
      self.failed.add();
    }
  }
}

BOOST_NOINLINE void engine::run_observed(worker& self, job& task) {
  const task_frame frame(&self);
  job_ptr unrun(&task);
  std::exception_ptr failure = call_task(&self, task.sample, errors_.fatal() && self.own_thread,
                                         [&] { unrun.release()->invoke(stop_token_); });
  unrun.reset();
  if (!failure) return self.completed.add();
  report_failure(std::move(failure));
  self.failed.add();
}

BOOST_NOINLINE void engine::run_other(worker& self, job& next) {
  if (next.verdict != error{}) {
    become_taker(self);
    const section lock(*this);
    return drop(next, next.verdict);
  }
  if (next.kind == job_kind::operation) return run_operation(&self, static_cast<operation&>(next), true);
  if (next.kind == job_kind::completion) become_taker(self);
  if (self.own_thread) {
    // A completion reports its own exception, so only a fatal one can come out of here.
    next.invoke(stop_token_);
  } else {
    errors_.call([&] { next.invoke(stop_token_); });
  }
  self.handled.add();
}

job* engine::take_caught(worker& self) noexcept {
  job* handler = std::exchange(self.caught, nullptr);
  if (handler == nullptr) return nullptr;
  if (state() >= run_state::stop) return post_slowly(*handler), nullptr;
  begin(self, *handler);
  return handler;
}

/// A short cut to the newest tasks, or handlers, of the worker's own seat, while nothing else needs a look.
BOOST_NOINLINE void engine::run_offspring(worker& self, bool tasks) {
  seat& own = tasks ? *self.task_seat : *self.handler_seat;
  const seat& other_seat = tasks ? *self.handler_seat : *self.task_seat;
  const work_queue& other = tasks ? *handlers_ : *tasks_;
  while (self.enlisted && !self.taker && alerts_.load() == 0 && other.shared_looks_empty() &&
         other_seat.looks_empty() && own.takes_own_turn()) {
    job* next = own.take_newest();
    if (next == nullptr || !may_start(*next)) return;
    run(self, *next);
  }
}

void engine::work(worker& self) {
  while (self.enlisted) {
    job* next = find(self);
    if (next == nullptr && self.enlisted) [[unlikely]] {
      idle(self);
      next = take_caught(self);
    }
    if (next == nullptr) continue;
    const bool is_task = next->is_task();
    // A task may take long, and I/O should not wait for it.
    if (is_task) self.cpu.release();
    run(self, *next);
    if (steals_) run_offspring(self, is_task);
  }
}

void engine::run_here(worker& self, borrowed_function handler) noexcept {
  const bool was_in_task = std::exchange(self.in_task, false);
  errors_.call(handler);
  self.in_task = was_in_task;
}

/// Makes the calling thread a worker, for as long as `body` takes.
template <class Body>
void engine::as_worker(bool stays, Body body) {
  const std::shared_ptr<engine> hold = shared_from_this();
  // If the thread is a worker already, that one stands still meanwhile.
  const blocking_scope outer(active_worker_in(*this));
  worker self(*this, false);
  const worker_scope scope(self);
  {
    const section lock(*this);
    if (state() >= run_state::stop) return;
    enlist(self);
    self.active = true;
    self.stays = stays;
    if (stays) ++servers_;
  }
  body(self);
  const section lock(*this);
  if (self.enlisted) dismiss(self);
}

void engine::serve() {
  as_worker(true, [&](worker& self) { work(self); });
}

std::size_t engine::poll() {
  std::uint64_t count = 0;
  as_worker(false, [&](worker& self) {
    while (self.enlisted) {
      if (job* next = find(self)) {
        run(self, *next);
      } else if (self.enlisted && (poll_reactor(self) || sees_work())) {
        if (job* caught = take_caught(self)) run(self, *caught);
      } else {
        break;
      }
    }
    count = self.jobs();
  });
  return static_cast<std::size_t>(count);
}

}  // namespace tidepool::detail
