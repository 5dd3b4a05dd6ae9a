// SPDX-License-Identifier: BSL-1.0
// How a worker that is awake fetches finished I/O.
#include <algorithm>

#include "engine.hpp"
#include "turns.hpp"

namespace tidepool::detail {

int engine::fetch_completions(worker& self, int most) noexcept {
  // Inactive, so that Asio's dispatch queues the completions and does not run them inside the reactor.
  self.active = false;
  const int count = reactor_.poll(self.inside_reactor, most);
  self.active = true;
  return count;
}

/// A worker that keeps up with another thread's stream of short timers makes both set the kernel's timer for
/// each, under one mutex. So it lets a batch gather now and then, while that thread keeps starting
/// operations.
void engine::let_events_gather(worker& self) noexcept {
  constexpr unsigned between_successes = 32;
  constexpr std::chrono::microseconds fast(2);
  constexpr std::chrono::microseconds longest(8);
  const auto level = [this] { return work_.level(); };
  const std::uint64_t before = std::exchange(self.work_level, level());
  const bool rose = static_cast<std::int64_t>(self.work_level - before) > 0;
  if (!rose || !may_spin()) return;
  if (--self.rises_until_gathering != 0) return;
  self.rises_until_gathering =
      stand_by_while_others_keep(fast, level, longest) ? between_successes : worker::between_gatherings;
}

/// For a worker with nothing to do. The first completion stays with it, in `caught`. It fetches more only if
/// that could set other threads to work; awake ones fetch their own, and so will a searcher. A lone
/// connection never has more, so then it asks only now and then.
bool engine::poll_reactor(worker& self) noexcept {
  constexpr unsigned patience = 32;
  if (!work_.armed()) return false;
  worker* const outer = std::exchange(here.catcher, &self);
  const bool alone = other_searchers(self) == 0;
  const int count =
      fetch_completions(self, alone && self.lone_events % patience == 0 ? 1 + recruits_.get() : 1);
  here.catcher = outer;
  self.polls.add();
  if (alone && count != 0) self.lone_events = count == 1 ? self.lone_events + 1 : 0;
  return count != 0 || self.caught != nullptr;
}

/// For a worker that has other work. It runs as many handlers as it fetches before its next task, and looks
/// less and less often while it finds none.
void engine::poll_between_jobs(worker& self) noexcept {
  constexpr unsigned longest_gap = 64;
  if (!self.may_fetch) {
    // While it gets on with what it has fetched, the reactor is not neglected.
    if (!handlers_->looks_empty()) self.polls.add();
    return;
  }
  if (self.jobs() < self.next_poll || (tasks_->looks_empty() && handlers_->looks_empty())) return;
  // Behind a backlog it fetches a part of what it runs, so that a backlog of completions drains.
  const int part = handlers_->count().size < 3 * reactor::batch / 2 ? 1 : 4;
  const auto count = static_cast<unsigned>(part * fetch_completions(self, reactor::batch / part));
  if (count != 0) self.polls.add();
  self.may_fetch = count == 0;
  self.handlers_due = std::max(self.handlers_due, count);
  self.poll_gap = count != 0 ? 1 : std::min(2 * self.poll_gap, longest_gap);
  self.next_poll = self.jobs() + self.poll_gap;
}

}  // namespace tidepool::detail
