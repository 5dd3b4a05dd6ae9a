// SPDX-License-Identifier: BSL-1.0
// A worker's way into the pool and out of it.
#include <algorithm>
#include <boost/asio/post.hpp>

#include "running.hpp"

namespace tidepool::detail {

void engine::enlist(worker& added) {
  added.task_seat = tasks_->take_seat();
  try {
    added.handler_seat = handlers_->take_seat();
  } catch (...) {
    if (added.task_seat != nullptr) added.task_seat->taken = false;
    throw;
  }
  added.enlisted = true;
  crew_.push_back(added);
  if (added.own_thread) ++threads_;
}

void engine::dismiss(worker& self) noexcept {
  self.enlisted = false;
  self.active = false;
  self.cpu.release();
  crew_.erase(crew_.iterator_to(self));
  if (self.own_thread) --threads_;
  if (self.stays) --servers_;
  if (std::exchange(self.starting_idle, false)) --starting_idle_;
  if (std::exchange(self.taker, false)) tasks_->remove_taker();
  if (std::exchange(self.searching, false)) bell_.remove_searcher();
  update_blocked(self);
  flush_work(self);
  for (seat* own : {self.task_seat, self.handler_seat}) {
    if (own != nullptr) own->taken = false;
  }
  totals_.completed += self.completed.get();
  totals_.failed += self.failed.get();
  totals_.handled += self.handled.get();
  timings_.absorb(self.timed);
  reactor_is_busy_ = false;
}

/// The thread counts from now on, and is launched when the section ends.
void engine::start_thread(operation* first) noexcept {
  try {
    auto made = std::make_unique<worker>(*this, true);
    enlist(*made);
    worker& fresh = *made.release();
    ++live_threads_;
    fresh.number = ++last_number_;
    fresh.first = first;
    fresh.busy.store(first != nullptr);
    fresh.next_launch = std::exchange(errands_.launches, &fresh);
    if (first != nullptr) return;
    fresh.starting_idle = true;
    ++starting_idle_;
    become_taker(fresh);
  } catch (...) {
    start_failed(first);
  }
}

void engine::start_failed(operation* first) noexcept {
  constexpr unsigned most_doublings = 10;
  errands_.fault = std::current_exception();
  retry_at_ = now() + std::chrono::milliseconds(1U << std::min(start_failures_++, most_doublings));
  if (first != nullptr) {
    try {
      if (crew_.empty() || !tasks_->push(*first, {limits_.capacity, !paused_})) {
        drop(*first, error::thread_start_failed);
      }
    } catch (...) {
      drop_throwing(*first);
    }
  } else if (crew_.empty() && !paused_) {
    // This thread was the backlog's last hope. Handlers cannot fail, so they wait for the next attempt.
    job_list backlog = take_backlog();
    while (job* task = backlog.pop()) drop(*task, error::thread_start_failed);
  }
}

void engine::give_up_on(worker& failed) noexcept {
  dismiss(failed);
  start_failed(std::exchange(failed.first, nullptr));
}

void engine::confirm_start() noexcept {
  ++totals_.threads_started;
  totals_.largest_threads = std::max(totals_.largest_threads, threads_);
  start_failures_ = 0;
}

bool engine::launch(worker& fresh) noexcept {
  try {
    const auto body = [pool = shared_from_this(), &fresh] { pool->thread_main(fresh); };
    starter_.start(fresh.number, body, [&](std::unique_ptr<joinable> handle) {
      const std::lock_guard lock(mutex_);
      fresh.handle = std::move(handle);
      if (!hooks_.on_thread_start) confirm_start();
    });
    return true;
  } catch (...) {
    const std::unique_ptr<worker> stillborn(&fresh);
    const section lock(*this);
    --live_threads_;
    give_up_on(fresh);
    return false;
  }
}

std::size_t engine::prestart() {
  std::size_t started = 0;
  for (std::size_t attempts = options().core_threads.value_or(0); attempts != 0; --attempts) {
    worker* fresh = nullptr;
    {
      const section lock(*this);
      if (threads_ >= limits_.core || state() != run_state::running) break;
      start_thread(nullptr);
      fresh = std::exchange(errands_.launches, nullptr);
    }
    if (fresh == nullptr || !launch(*fresh)) break;
    ++started;
  }
  return started;
}

void engine::thread_main(worker& self) {
  const std::unique_ptr<worker> owned(&self);
  const worker_scope scope(self);
  // Asio recycles coroutine frames and operations only on a thread that is inside some run().
  std::optional<asio::io_context> recycler;
  try {
    recycler.emplace(1);
    asio::post(*recycler, [&] { arrive_and_work(self); });
    if (hooks_.on_thread_start) hooks_.on_thread_start();
  } catch (...) {
    recycler.reset();
    const section lock(*this);
    give_up_on(self);
  }
  if (recycler) {
    recycler->run();
    errors_.call(hooks_.on_thread_stop);
  }
  exit_thread(self);
}

void engine::arrive_and_work(worker& self) {
  operation* first = nullptr;
  {
    const section lock(*this);
    if (hooks_.on_thread_start) confirm_start();
    first = std::exchange(self.first, nullptr);
    self.active = true;
    if (std::exchange(self.starting_idle, false)) {
      --starting_idle_;
      self.searching = true;
      bell_.add_searcher();
    }
  }
  self.handlers_due = first != nullptr ? 1 : 0;
  if (first != nullptr) run_operation(&self, *first, true);
  work(self);
}

/// Threads that come and go faster than they can end would pile up, so an idle one stays while many are
/// leaving.
bool engine::may_retire() const noexcept { return live_threads_ - threads_ + joining_.load() < limits_.max; }

/// Each thread joins the one that left before it, and the pool joins the last, so none is detached.
void engine::exit_thread(worker& self) noexcept {
  if (self.orphaned) return;
  std::unique_ptr<joinable> predecessor;
  self.orphaned = true;
  here.exited = this;
  {
    const section lock(*this);
    predecessor = std::exchange(last_exited_, std::move(self.handle));
    --live_threads_;
    joining_.fetch_add(1);
  }
  if (predecessor) errors_.call([&] { predecessor->join(); });
  joining_.fetch_sub(1);
}

/// Joins the threads that have left.
void engine::join_threads() noexcept {
  if (here.exited == this) return;
  const std::lock_guard one_at_a_time(joining_threads_);
  std::unique_lock lock(mutex_);
  const std::unique_ptr<joinable> last = std::move(last_exited_);
  lock.unlock();
  if (last) errors_.call([&] { last->join(); });
}

}  // namespace tidepool::detail
