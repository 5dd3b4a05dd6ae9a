// SPDX-License-Identifier: BSL-1.0
// The pool's io_context, which only ever turns finished I/O into queued handlers.
#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "error_sink.hpp"
#include "sharing.hpp"

namespace tidepool::detail {

/// Any number of threads may poll. One may wait, and is then alone inside, so that stop() and restart() can
/// interrupt it.
class reactor {
 public:
  /// The most completions that a thread fetches at a time.
  static constexpr int batch = 64;

  reactor(asio::io_context& io, error_sink& errors)
      : io_(io), keeps_waiting_(io.get_executor()), errors_(errors) {}

  /// Runs up to `most` things that are ready, unless a thread waits. Returns how many. `inside` is the
  /// caller's own flag, so that pollers write no common cache line.
  int poll(atomic<bool>& inside, int most) noexcept;

  /// Waits for I/O, `interrupt` or the deadline, and runs up to `most` things. Between `bar_pollers` and
  /// `leave`, once no poller is inside.
  void wait(time_point deadline, int most) noexcept;

  void bar_pollers() noexcept { barred_.store(true); }

  // These two are called under the engine's mutex.

  void interrupt() noexcept;
  void leave() noexcept;

  /// Lets go of the io_context, before it is destroyed.
  void close() noexcept { keeps_waiting_.reset(); }

 private:
  int drain(int most) noexcept;

  asio::io_context& io_;
  asio::executor_work_guard<asio::io_context::executor_type> keeps_waiting_;
  error_sink& errors_;
  bool interrupted_ = false;
  atomic<bool> barred_{false};
};

}  // namespace tidepool::detail
