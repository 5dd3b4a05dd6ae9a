// SPDX-License-Identifier: BSL-1.0
// An operation's outcome, and who is told of it.
#include <boost/asio/error.hpp>

#include "engine.hpp"

namespace tidepool::detail {

operation::~operation() = default;

void operation::dispose() noexcept { delete this; }

void operation::destroy() noexcept {
  if (holders_.load() == 1 || holders_.fetch_sub(1) == 1) dispose();
}

void operation::call(const std::stop_token& stop) {
  if (!context) return invoke(stop);
  bool called = false;
  std::exception_ptr failure;
  (*std::exchange(context, nullptr))([&] {
    try {
      if (!std::exchange(called, true)) invoke(stop);
    } catch (...) {
      failure = std::current_exception();
      throw;
    }
  });
  if (failure) std::rethrow_exception(failure);
  if (!called) throw std::logic_error("tidepool: the callable from capture_context did not call the task");
}

void operation::publish(bool on_worker) noexcept {
  const std::uint32_t before = status.fetch_or(published);
  if ((before & parked) != 0) unpark(&status);
  if ((before & continued) != 0) then_->resume(on_worker);
  if ((before & unwanted) != 0) report_unread();
}

void operation::fail(boost::system::error_code reason) noexcept {
  drop_function();
  context.reset();
  if (!exception) code = reason;
  publish();
}

bool operation::cancel(bool terminal) noexcept {
  for (;;) {
    switch (phase.load()) {
      case op_phase::waiting:
        if (owner->withdraw(*this, asio::error::operation_aborted)) return true;
        break;
      case op_phase::loose:
        if (advance(op_phase::loose, op_phase::settled)) return fail(asio::error::operation_aborted), true;
        break;
      case op_phase::running:
        if (terminal) {
          const bool abandoned = abandon_on_cancel && advance(op_phase::running, op_phase::finished);
          request_stop();
          if (abandoned) {
            code = asio::error::operation_aborted;
            publish();
          }
        }
        return false;
      case op_phase::settled:
        return true;
      case op_phase::finished:
        return false;
    }
  }
}

bool operation::sleep_until(std::uint32_t flags, time_point until) noexcept {
  const auto arrived = [&] { return (status.load() & flags) != 0; };
  if (arrived()) return true;
  const time_point start = now();
  if (here.habit.spins() && owner->may_spin()) {
    const bool found = spin_until(std::min(start + spin_habit::limit, until), arrived);
    here.habit.spun(found);
    if (found) return true;
  }
  for (const time_point asleep = now();;) {
    const std::uint32_t seen = status.fetch_or(parked) | parked;
    const time_point time = now();
    if ((seen & flags) != 0) return here.habit.slept(time - asleep), true;
    if (time >= until) return false;
    const time_point retry = owner->retry_monitor();
    park(status, seen, std::min(until, retry));
  }
}

bool operation::wait(time_point until) {
  operation* const itself = this;
  while (!ready()) {
    if (!owner->wait(*this, published, {&itself, 1}, until)) return false;
  }
  return true;
}

void operation::wait_on_behalf(std::span<operation* const> tasks) {
  if (!ready()) owner->wait(*this, published, tasks, never);
}

void operation::continue_with(continuation& then) noexcept {
  then_ = &then;
  if ((status.fetch_or(continued) & published) != 0) then.resume(false);
}

bool operation::discontinue() noexcept {
  return (status.fetch_and(~std::uint32_t{continued}) & published) == 0;
}

void operation::disown() noexcept {
  if (ready() || (status.fetch_or(unwanted) & published) != 0) report_unread();
}

std::exception_ptr operation::take_error() noexcept {
  if (exception || !code) return std::exchange(exception, nullptr);
  try {
    return std::make_exception_ptr(boost::system::system_error(code));
  } catch (...) {
    return std::current_exception();
  }
}

void operation::report_unread() noexcept {
  const bool expected =
      code == asio::error::operation_aborted || code == error::discarded || code == error::expired;
  if (exception || (code && !expected && (status.load() & foreseen) == 0)) owner->report(take_error());
  forget_outcome(*this);
}

}  // namespace tidepool::detail
