// SPDX-License-Identifier: BSL-1.0
#include "rig.hpp"

#include <tidepool/queue/priority_queue.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/post.hpp>

namespace model {
namespace {

/// Through the base class, which is what every queue's pool is but for its constructor.
class any_pool : public tidepool::thread_pool {
 public:
  explicit any_pool(tidepool::pool_options options) : basic_thread_pool(queue(), std::move(options)) {}
  any_pool() : basic_thread_pool(0, queue()) {}

 private:
  static tidepool::detail::queue_choice queue() {
    using tidepool::detail::choose_queue;
    switch (current_variant.queue) {
      case lockfree:
        return choose_queue(tidepool::lockfree_queue());
      case priority:
        return choose_queue(tidepool::priority_queue());
      case stealing:
      case helping:
        return choose_queue(
            tidepool::work_stealing_queue{.help_while_waiting = current_variant.queue == helping});
      default:
        return tidepool::fifo_queue();
    }
  }
};

}  // namespace

void race(std::function<void()> here, std::function<void()> there) {
  const int countdown = std::exchange(starts_until_failure, 0);
  thread other(std::move(there));
  starts_until_failure = countdown;
  here();
  other.join();
}

body until(const flag& awaited) {
  return [&awaited] { awaited.wait(); };
}

body setting(flag& signal) {
  return [&signal] { signal.set(); };
}

/// What the pool gets. It counts its runs and reports its destruction.
class ticket::function {
 public:
  function(ticket& of, body work) : of_(&of), work_(std::move(work)) {}
  function(function&& other) noexcept
      : of_(std::exchange(other.of_, nullptr)), work_(std::move(other.work_)) {}

  ~function() {
    if (of_ == nullptr) return;
    of_->function_gone_ = true;
    if (of_->ends_with_function_) of_->complete(of_->runs_ != 0 ? error_code() : error::discarded);
  }

  void operator()() const {
    note(&of_->runs_, use::write);
    check(++of_->runs_ == 1, "a function runs once at most");
    if (work_) work_();
  }

 private:
  ticket* of_;
  body work_;
};

void ticket::complete(error_code code) {
  completed_.set();
  check(!outcome_, "a submission completes once");
  check(function_gone_ || may_abandon_, "a function is destroyed before its result is visible");
  outcome_ = code;
}

std::function<void(const std::exception_ptr&)> ticket::handler(body then) {
  return [this, then = std::move(then)](const std::exception_ptr& failure) {
    if (then) then();
    complete(tidepool::error_of(failure));
  };
}

void ticket::async_get(body then) { future_.async_get(handler(std::move(then))); }

error_code ticket::outcome() {
  if (!future_.valid()) return completed_.wait(), *outcome_;
  future_.wait();
  error_code code;
  try {
    future_.get();
  } catch (const boost::system::system_error& failure) {
    code = failure.code();
  }
  complete(code);
  return code;
}

void ticket::audit() {
  check(has_ended(), "everything has ended when the pool is gone");
  const bool succeeded = !outcome();
  check(function_gone_, "every function is destroyed");
  check(succeeded == ran() || (may_abandon_ && ran()), "a function has run if and only if it has succeeded");
}

rig::rig(tidepool::pool_options options) : terminations_(0) {
  options.on_terminated = [this] { ++*terminations_; };
  options.on_error = [this](const std::exception_ptr& /*exception*/) {
    check(--errors_allowed >= 0, "nothing unexpected reaches on_error");
  };
  pool_ = std::make_unique<any_pool>(std::move(options));
}

rig::rig() : pool_(std::make_unique<any_pool>()) {}

rig::~rig() {
  outlast();
  starts_until_failure = 0;
  focus(false);
  if (!destroying_) {
    for (ticket& each : tickets_) {
      // A stopped pool keeps its handlers until it is destroyed.
      check(each.has_ended() || (!each.is_task_ && pool_->stopped()), "no work is stranded");
    }
    audit_statistics();
    destroy();
    outlast();
  }
  check(!pool_, "the destructor returns");
  for (ticket& each : tickets_) each.audit();
  check(terminations_.value_or(1) == 1, "the pool terminates once");
}

void rig::audit_statistics() {
  std::uint64_t tasks = 0, successes = 0;
  for (ticket& each : tickets_) {
    if (!each.is_task_) continue;
    ++tasks;
    if (!each.outcome()) ++successes;
  }
  const tidepool::pool_stats stats = pool_->stats();
  CHECK(stats.submitted == tasks);
  CHECK(stats.completed == successes);
  CHECK(stats.rejected + stats.discarded + stats.expired + stats.cancelled == tasks - successes);
  CHECK(stats.queued + stats.queued_handlers + stats.waiting + stats.active_threads == 0);
  CHECK(stats.threads <= stats.max_threads);
}

void rig::warm_up() {
  focus(false);
  pool_->prestart_core_threads();
  settle();
  focus(true);
}

void rig::occupy(const flag& release) {
  focus(false);
  const ticket& occupant = execute(until(release));
  settle();
  CHECK(occupant.ran());
  focus(true);
}

void rig::destroy() {
  destroying_ = true;
  // Tasks may use the pool while its destructor runs.
  delete pool_.get();
  static_cast<void>(pool_.release());
}

ticket& rig::issue(bool is_task, bool ends_with_function) {
  ticket& issued = tickets_.emplace_back();
  issued.is_task_ = is_task;
  issued.ends_with_function_ = ends_with_function;
  return issued;
}

ticket& rig::execute(body work, const tidepool::task_options& options) {
  ticket& issued = issue(true, true);
  try {
    pool_->execute(options, ticket::function(issued, std::move(work)));
  } catch (const boost::system::system_error& refusal) {
    check(issued.outcome_ && !issued.ran(), "a refused function is destroyed unrun");
    issued.outcome_ = refusal.code();
  }
  return issued;
}

ticket& rig::try_execute(body work) {
  ticket& issued = issue(true, true);
  const error_code refusal = pool_->try_execute(ticket::function(issued, std::move(work)));
  if (refusal) issued.outcome_ = refusal;
  return issued;
}

ticket& rig::submit(body work, const tidepool::task_options& options) {
  ticket& issued = issue(true, false);
  issued.may_abandon_ = options.abandon_on_cancel;
  issued.future_ = pool_->submit(options, ticket::function(issued, std::move(work)));
  return issued;
}

ticket& rig::submit_stoppable() {
  ticket& issued = issue(true, false);
  issued.future_ = pool_->submit([counted = ticket::function(issued, {})](const std::stop_token& stop) {
    counted();
    // A stop callback must not be a step: its destructor would wait for it outside the scheduler.
    for (unsigned attempt = 0; !stop.stop_requested(); ++attempt) tidepool::detail::back_off(attempt);
  });
  return issued;
}

ticket& rig::async_submit(body work, const tidepool::task_options& options, body then) {
  ticket& issued = issue(true, false);
  issued.may_abandon_ = options.abandon_on_cancel;
  pool_->async_submit(options, ticket::function(issued, std::move(work)),
                      asio::bind_cancellation_slot(issued.signal_.slot(), issued.handler(std::move(then))));
  return issued;
}

ticket& rig::post(body work) {
  ticket& issued = issue(false, true);
  asio::post(pool_->get_executor(), ticket::function(issued, std::move(work)));
  return issued;
}

ticket& rig::start_io(body work) {
  ticket& issued = issue(false, true);
  issued.io_ = &io::of(*pool_);
  issued.pending_ = issued.io_->start(
      [handler = std::make_shared<ticket::function>(issued, std::move(work)),
       tracked = asio::prefer(pool_->get_executor(), asio::execution::outstanding_work.tracked)] {
        tracked.execute(std::move(*handler));
      });
  return issued;
}

}  // namespace model
