// SPDX-License-Identifier: BSL-1.0
// The thread that does what must happen on time even while every worker is busy: deadlines, the grace period,
// adaptive sizing, retries, a neglected reactor, and completions after the pool has stopped. It is started
// when there is such a duty, and exits when there has been none for a while.
#include <algorithm>

#include "engine.hpp"

namespace tidepool::detail {

constexpr std::chrono::milliseconds monitor_retry_gap(10);

time_point engine::next_duty() const noexcept {
  if (!late_.empty()) return time_point();
  if (state() >= run_state::stop) return never;
  time_point due = std::min({stop_at_, retry_at_, check_at_, next_deadline()});

  if (adapting_) due = std::min(due, adapting_->since + hill_climber::period);
  return due;
}

void engine::summon_monitor() noexcept {
  if (monitor_missing_.load())
    monitor_missing_.store(monitor_state_ == monitor_state::absent && next_duty() != never);
  if (monitor_state_ == monitor_state::barred || next_duty() >= monitor_wakes_) return;
  if (monitor_state_ == monitor_state::present) {
    monitor_wakes_ = time_point::min();
    return wake(monitor_bed_);
  }
  if (now() < monitor_retry_) return monitor_missing_.store(true);
  try {
    const signals_blocked for_good;
    auto predecessor = std::make_shared<thread>();
    thread successor([pool = shared_from_this(), predecessor] {
      // The summoner holds the mutex until it has handed over the predecessor.
      pool->mutex_.lock();
      pool->mutex_.unlock();
      if (predecessor->joinable()) predecessor->join();
      pool->monitor_main();
    });
    *predecessor = std::exchange(monitor_, std::move(successor));
    monitor_failures_ = 0;
    monitor_missing_.store(false);
    monitor_state_ = monitor_state::present;
    monitor_wakes_ = time_point::min();
  } catch (...) {
    // Reporting the fault ends in another section, which is the next attempt.
    constexpr unsigned quick_attempts = 4;
    if (++monitor_failures_ >= quick_attempts) monitor_retry_ = now() + monitor_retry_gap;
    monitor_missing_.store(true);
    if (!gone_) errands_.fault = std::current_exception();
  }
}

/// While the monitor cannot be started, threads that are about to sleep try again. Returns when they should
/// next.
time_point engine::retry_monitor() noexcept {
  if (!monitor_missing_.load()) return never;
  {
    const section tries_again(*this);
  }
  return now() + monitor_retry_gap;
}

void engine::monitor_main() noexcept {
  here.monitoring = this;
  name_this_thread("tidepool-watch");
  for (time_point idle_since = now(); monitor_step(idle_since);) {
  }
}

bool engine::monitor_step(time_point& idle_since) noexcept {
  constexpr std::chrono::seconds linger(1);
  const time_point time = now();
  job* completion = nullptr;
  operation_ptr expired;
  {
    const section lock(*this);
    monitor_wakes_ = time_point::min();
    if (watcher_ == &monitor_bed_) monitor_leaves_reactor(time);
    if (monitor_state_ == monitor_state::barred) return false;
    if (time >= stop_at_) halt(nullptr);
    if (adapting_ && time >= adapting_->since + hill_climber::period) adapt(time);
    completion = late_.pop();
    expired = take_expired(time);
  }
  if (completion != nullptr) completion->invoke(stop_token_);
  if (expired) withdraw(*expired, error::expired);
  if (completion != nullptr || expired) return true;

  time_point until = never;
  bool watches = false;
  {
    const section lock(*this);
    if (monitor_state_ == monitor_state::barred) return false;
    if (time >= check_at_) check_reactor(time);
    until = next_duty();
    watches = watcher_ == &monitor_bed_;
    if (until != never || watches || (monitor_stays_ && state() < run_state::stop)) {
      idle_since = time;
    } else if (state() < run_state::stop && time < idle_since + linger) {
      until = idle_since + linger;
    } else {
      monitor_state_ = monitor_state::absent;
      monitor_wakes_ = never;
      return false;
    }
    monitor_wakes_ = until;
    monitor_bed_.woken.store(0);
  }
  if (watches) {
    wait_at_reactor(until);
  } else if (until > now()) {
    park(monitor_bed_.woken, 0, until);
  }
  return true;
}

/// Takes a sample for the controller, or the start of the first. Sampling ends when no work waits.
void engine::adapt(time_point time) noexcept {
  const std::uint64_t jobs = tally().jobs();
  const std::clock_t cpu = std::clock();
  if (!adapting_) {
    adapting_.emplace();
  } else if (runnable() == 0) {
    adaptive_target_ = 0;
    return adapting_.reset();
  } else {
    const std::chrono::nanoseconds elapsed = time - adapting_->since;
    const double cpu_seconds = static_cast<double>(cpu - adapting_->cpu) / CLOCKS_PER_SEC;
    const double load =
        cpu_seconds / (std::chrono::duration<double>(elapsed).count() * static_cast<double>(cpus_));
    adaptive_target_ =
        adapting_->climber.next({threads_, jobs - adapting_->jobs, elapsed, load}, limits_.core, limits_.max);
  }
  adapting_->since = time;
  adapting_->jobs = jobs;
  adapting_->cpu = cpu;
}

}  // namespace tidepool::detail
