// SPDX-License-Identifier: BSL-1.0
// How a task leaves the pool without running.
#include <boost/asio/error.hpp>

#include "engine.hpp"

namespace tidepool::detail {

void engine::count(boost::system::error_code outcome) noexcept {
  if (outcome == asio::error::operation_aborted) {
    ++totals_.cancelled;
  } else if (outcome == error::discarded) {
    ++totals_.discarded;
  } else if (outcome == error::expired) {
    ++totals_.expired;
  } else {
    ++totals_.rejected;
  }
}

/// Frees the place of an operation that is no longer waiting. True if the caller now has the pool's hold.
bool engine::unqueue(operation& task) noexcept {
  untrack(task);
  if (!task.list_hook.is_linked()) return tasks_->remove(task), false;
  task.list_hook.unlink();
  if (task.is_task()) --waiter_count_;
  return true;
}

bool engine::withdraw(operation& unwanted, boost::system::error_code reason) noexcept {
  job_ptr pools_hold;
  {
    const section lock(*this);
    if (!unwanted.advance(op_phase::waiting, op_phase::settled)) return false;
    if (unqueue(unwanted)) pools_hold.reset(&unwanted);
    if (unwanted.is_task()) count(reason);
    ++visitors_;
  }
  const visit failing(*this);
  unwanted.fail(reason);
  return true;
}

/// Takes a task that is in no queue. A verdict that it has already goes before `reason`.
void engine::drop(job& unwanted, error reason) noexcept {
  operation* task = as_operation(unwanted);
  if (task != nullptr) untrack(*task);
  if (task != nullptr && !task->advance(op_phase::waiting, op_phase::settled)) {
    unwanted.verdict = {};
  } else {
    if (unwanted.verdict == error{}) unwanted.verdict = reason;
    count(unwanted.verdict);
  }
  errands_.drops.push(unwanted);
}

/// Fails a task with the exception that is being handled.
void engine::drop_throwing(operation& unwanted) noexcept {
  untrack(unwanted);
  if (unwanted.advance(op_phase::waiting, op_phase::settled)) {
    unwanted.exception = std::current_exception();
    unwanted.verdict = error::rejected;
    ++totals_.failed;
  }
  errands_.drops.push(unwanted);
}

/// Lets a task that is in no queue leave as a tidepool::task. False if it has an outcome, and was dropped.
bool engine::loosen(job& leaving) noexcept {
  operation* task = as_operation(leaving);
  if (task != nullptr) untrack(*task);
  if (leaving.verdict == error{} && (task == nullptr || task->advance(op_phase::waiting, op_phase::loose))) {
    return true;
  }
  drop(leaving, error::discarded);
  return false;
}

void engine::finish_drop(job& dropped) noexcept {
  const error reason = dropped.verdict;
  if (dropped.kind == job_kind::completion) return dropped.invoke(stop_token_);
  if (dropped.kind == job_kind::event) {
    static_cast<operation&>(dropped).publish();
  } else if (dropped.kind == job_kind::operation && reason != error{}) {
    static_cast<operation&>(dropped).fail(reason);
  } else if (reason == error::thread_start_failed) {
    errors_.call([&] { throw_error(reason); });
  }
  dropped.destroy();
}

}  // namespace tidepool::detail
