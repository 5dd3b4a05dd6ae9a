// SPDX-License-Identifier: BSL-1.0
// A pool under test, with a ledger of everything that is given to it.
#pragma once

#include <tidepool/blocking_section.hpp>
#include <tidepool/thread_pool.hpp>

#include <boost/asio/cancellation_signal.hpp>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "io.hpp"
#include "scenario.hpp"

namespace model {

namespace asio = boost::asio;
using boost::system::error_code;
using tidepool::error;
using namespace std::chrono_literals;

/// Set once; any number of threads wait for it.
class flag {
 public:
  void set() noexcept {
    wake(this);
    is_set_ = true;
  }

  [[nodiscard]] bool is_set() const noexcept {
    step(this, use::read);
    return is_set_;
  }

  void wait() const noexcept {
    if (!is_set()) block_on(this);
  }

 private:
  bool is_set_ = false;
};

/// Runs two calls on two threads.
void race(std::function<void()> here, std::function<void()> there);

using body = std::function<void()>;

/// A body that waits for `awaited`.
body until(const flag& awaited);

/// A body that sets `signal`.
body setting(flag& signal);

/// One task or handler.
class ticket {
 public:
  /// Waits for its end. No error if it ran.
  error_code outcome();

  bool cancel() noexcept { return future_.cancel(); }

  /// The same for one from `async_submit`.
  void emit_cancellation() { signal_.emit(asio::cancellation_type::terminal); }

  /// Gives one from `submit` a completion handler, which calls `then`.
  void async_get(body then);

  /// Finishes the I/O that one from `start_io` waits for.
  void finish_io() noexcept { io_->finish(pending_); }

  [[nodiscard]] bool ran() const noexcept {
    note(&runs_, use::read);
    return runs_ != 0;
  }

 private:
  friend class rig;
  class function;

  void complete(error_code code);
  std::function<void(const std::exception_ptr&)> handler(body then);
  void audit();
  [[nodiscard]] bool has_ended() const noexcept { return outcome_ || future_.ready(); }

  bool is_task_ = true;
  bool ends_with_function_ = false;  // it has neither a future nor a token
  bool may_abandon_ = false;
  int runs_ = 0;
  bool function_gone_ = false;
  std::optional<error_code> outcome_;
  flag completed_;
  tidepool::future<void> future_;
  asio::cancellation_signal signal_;
  io* io_ = nullptr;
  io::operation pending_;
};

/// Its end waits, without touching the pool, until no thread can run. It then checks
/// that each ticket ended once, that the statistics agree, and that the pool terminates once.
class rig {
 public:
  explicit rig(tidepool::pool_options options);

  /// A pool with no thread of its own.
  rig();
  ~rig();

  tidepool::thread_pool* operator->() const noexcept { return pool_.get(); }

  /// Starts the core threads, and lets them fall asleep.
  void warm_up();

  /// Keeps one more worker in a task until `release` is set.
  void occupy(const flag& release);

  void destroy();

  ticket& execute(body work = {}, const tidepool::task_options& options = {});
  ticket& try_execute(body work = {});
  ticket& submit(body work = {}, const tidepool::task_options& options = {});
  ticket& async_submit(body work = {}, const tidepool::task_options& options = {}, body then = {});
  ticket& post(body work = {});
  ticket& start_io(body work = {});

  /// A task that returns when its stop token is requested.
  ticket& submit_stoppable();

  /// How many exceptions may reach `on_error`.
  int errors_allowed = 0;

 private:
  ticket& issue(bool is_task, bool ends_with_function);
  void audit_statistics();

  std::list<ticket> tickets_;
  std::optional<int> terminations_;
  bool destroying_ = false;
  std::unique_ptr<tidepool::thread_pool> pool_;
};

}  // namespace model
