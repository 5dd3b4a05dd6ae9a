// SPDX-License-Identifier: BSL-1.0
// A job whose outcome somebody can wait for, and that can be cancelled or expire.
#pragma once

#include <tidepool/detail/job.hpp>
#include <tidepool/detail/sync.hpp>

#include <boost/intrusive/list_hook.hpp>
#include <boost/intrusive/set_hook.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>

namespace tidepool::detail {

struct worker;

/// Whoever moves an operation to `settled` owns its outcome, and publishes it. That makes it complete once.
enum class op_phase : std::uint8_t {
  waiting,  // in the pool, which counts its outcome
  running,
  loose,     // not in the pool: held by a tidepool::task, or not due yet
  settled,   // without having started
  finished,  // settled after it started
};

/// Told once that an operation's outcome is ready.
class continuation {
 public:
  /// `on_worker`: the caller is a worker between two jobs, so users' code may run inside this call.
  virtual void resume(bool on_worker) noexcept = 0;

 protected:
  ~continuation() = default;
};

class TIDEPOOL_DECL operation : public job {
 public:
  /// Bits of `status`. All but `nudged` and `continued` are only ever set.
  enum flag : std::uint32_t {
    published = 1U << 0U,
    admitted = 1U << 1U,   // no longer waiting for room
    nudged = 1U << 2U,     // the engine has a verdict for the worker that waits
    parked = 1U << 3U,     // somebody sleeps on `status`
    continued = 1U << 4U,  // has a continuation
    unwanted = 1U << 5U,   // nobody will read the outcome
    foreseen = 1U << 6U,   // its code is no cause for on_error
    tracked = 1U << 7U,    // it may be among the engine's sorted deadlines
  };

  using context_type = std::function<void(const std::function<void()>&)>;

  void invoke(const std::stop_token& /*stop*/) override {}
  void destroy() noexcept final;

  /// Destroys the function and its captures.
  virtual void drop_function() noexcept {}

  /// Destroys the result. If the task was abandoned, only the thread that ran it may.
  virtual void drop_result() noexcept {}

  /// Asks the running function to return.
  virtual void request_stop() noexcept {}

  /// True if the function will now never start. A running one is only touched if `terminal`.
  virtual bool cancel(bool terminal) noexcept;

  [[nodiscard]] bool ready() const noexcept { return (status.load() & published) != 0; }

  /// Whether it has more than one holder.
  [[nodiscard]] bool shared() const noexcept { return holders_.load() > 1; }

  /// Moves the phase from `from` to `to`. False if it was another.
  bool advance(op_phase from, op_phase to) noexcept { return phase.compare_exchange_strong(from, to); }

  /// Makes the outcome visible. Only for the thread that settled the operation.
  void publish(bool on_worker = false) noexcept;

  /// Drops the function and publishes `reason`. Only for the thread that settled the operation.
  void fail(boost::system::error_code reason) noexcept;

  /// Calls the function inside its captured context, if it has one.
  void call(const std::stop_token& stop);

  /// Sleeps until one of `flags` is set. False at the deadline.
  bool sleep_until(std::uint32_t flags, time_point deadline) noexcept;

  /// Waits for the outcome. False at the deadline. Throws error::deadlock on a worker that would wait for
  /// ever.
  virtual bool wait(time_point deadline = never);

  /// Waits as `wait` does, for an operation that the end of one of `tasks` will complete. A worker may run
  /// one of them instead, and then returns.
  void wait_on_behalf(std::span<operation* const> tasks);

  /// Has `then` resumed when the outcome is ready, or at once if it is. One may be pending at a time.
  void continue_with(continuation& then) noexcept;

  /// Takes the continuation back. False if it has been resumed, or is about to be.
  bool discontinue() noexcept;

  /// Says that nobody will read the outcome, so that a failure goes to `on_error`.
  void disown() noexcept;

  /// Moves the failure out; null after a success.
  std::exception_ptr take_error() noexcept;

  friend void intrusive_ptr_add_ref(operation* held) noexcept { held->holders_.fetch_add(1); }
  friend void intrusive_ptr_release(operation* held) noexcept { held->destroy(); }

  std::shared_ptr<engine> owner;
  std::exception_ptr exception;    // the outcome, if the task threw
  boost::system::error_code code;  // the outcome, if it never ran or was abandoned
  atomic<std::uint32_t> status{0};
  atomic<op_phase> phase{op_phase::waiting};
  bool abandon_on_cancel = false;
  bool readerless = false;  // from execute: what the function throws is not its outcome
  time_point deadline = never;
  atomic<worker*> runner{nullptr};
  std::unique_ptr<context_type> context;

  // Guarded by the owner's mutex.
  boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> list_hook;
  boost::intrusive::set_member_hook<boost::intrusive::optimize_size<true>> deadline_hook;

 protected:
  /// Starts with two holders: the pool, and whoever will read the outcome.
  explicit operation(job_kind of_kind = job_kind::operation) noexcept : job(of_kind) {}
  virtual ~operation();

 private:
  virtual void dispose() noexcept;
  void report_unread() noexcept;

  atomic<std::uint32_t> holders_{2};
  continuation* then_ = nullptr;
};

using operation_ptr = boost::intrusive_ptr<operation>;

/// Destroys what is left of a ready outcome now: the last holder may let go much later, and under a lock.
inline void forget_outcome(operation& ended) noexcept {
  if (!ended.code) ended.drop_result();
  ended.exception = nullptr;
}

struct outcome_forgetter {
  void operator()(operation* ended) const noexcept {
    forget_outcome(*ended);
    ended->destroy();
  }
};

/// The reader's hold on an operation that is ready.
template <class Operation = operation>
using outcome_ptr = std::unique_ptr<Operation, outcome_forgetter>;

}  // namespace tidepool::detail
