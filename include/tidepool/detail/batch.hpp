// SPDX-License-Identifier: BSL-1.0
// The tasks of one bulk call, blocking or not. One operation, the whole, carries the call's outcome.
#pragma once

#include <tidepool/detail/task_operation.hpp>
#include <tidepool/future.hpp>
#include <tidepool/options.hpp>

#include <boost/asio/error.hpp>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>
#include <vector>

namespace tidepool {

/// A completion token for a bulk call that gives a `Result`.
template <class Token, class Result>
concept bulk_token = !std::convertible_to<Token, any_duration> &&
                     asio::completion_token_for<Token, typename detail::task_outcome<Result>::signature>;

namespace detail {

inline constexpr std::chrono::nanoseconds no_timeout = std::chrono::nanoseconds::max();

/// How many of its tasks a bulk call has in the pool at a time: enough for every worker, and a short queue.
TIDEPOOL_DECL std::size_t window_of(engine& pool);

/// Feeds its tasks to the pool, one for each that ends, and completes the whole when all have ended.
class TIDEPOOL_DECL batch : private continuation {
 public:
  enum class goal : unsigned char {
    every_outcome,
    first_success,
    shared_work,  // the tasks draw on one supply of work: any of them may do all of it
  };

  batch(const batch&) = delete;
  batch& operator=(const batch&) = delete;

  /// Takes a new operation. Only before the start.
  void add(operation_ptr task);

  /// Starts, and returns. What is left at `deadline` is cancelled.
  void start(time_point deadline) noexcept;

  /// Starts, and waits until the whole is ready.
  void run(time_point deadline) noexcept;

 protected:
  batch(operation& whole, engine& pool, goal aim);
  ~batch() = default;

  /// Cancels the tasks, and has the whole fail with `reason`, unless its outcome is decided already.
  void call_off(boost::system::error_code reason) noexcept;

  /// Stores the value of the whole. `winner` is the first success, for that goal. May throw.
  virtual void collect(operation* winner) = 0;

  /// For shared work: whether all of it is done.
  [[nodiscard]] virtual bool work_done() const noexcept { return true; }

  /// For shared work: a new task in the place of one that has returned, or none if nothing is left to start.
  virtual operation_ptr successor() { return nullptr; }

  struct member final : continuation {
    member(batch& of_batch, operation_ptr first) noexcept : group(&of_batch), task(std::move(first)) {}
    void resume(bool on_worker) noexcept override;

    batch* group;
    operation_ptr task;  // guarded by mutex_ once it has been fed
    bool ended = false;  // likewise
  };

  std::vector<member> members_;

 private:
  struct outcome {
    std::exception_ptr exception;
    boost::system::error_code code;
    operation* winner = nullptr;
  };

  struct alarm_call final : job {
    explicit alarm_call(batch& of_batch) noexcept : job(job_kind::completion), group(&of_batch) {}
    void invoke(const std::stop_token& /*stop*/) override { group->answer_alarm(); }
    void destroy() noexcept override {}

    batch* group;
  };

  void resume(bool on_worker) noexcept override;
  void answer_alarm() noexcept;
  [[nodiscard]] bool decided() noexcept;
  void time_out() noexcept;
  void decide(outcome verdict) noexcept;
  void cancel_tasks(bool terminal) noexcept;
  void feed(std::size_t count) noexcept;
  void judge(operation& task) noexcept;
  bool renew(member& place) noexcept;
  void leave(bool on_worker) noexcept;
  void wait_on_worker();

  operation& whole_;
  const goal goal_;
  const std::size_t window_;
  when_full admission_ = when_full::wait_async;
  operation_ptr alarm_;
  alarm_call alarm_call_{*this};
  atomic<std::size_t> pending_{0};  // members that have not ended, and the starter
  atomic<std::size_t> credits_{0};  // tasks to feed; whoever raises it from 0 feeds until it is 0 again
  std::size_t fed_ = 0;

  mutex mutex_;
  outcome outcome_;  // until it is decided, the last failure
  bool decided_ = false;
};

/// The whole of a `Batch`, with a value of the type `Result`.
template <class Result, class Batch = batch>
class batch_operation : public result_operation<Result>, public Batch {
 public:
  using result_type = Result;

  template <class... Args>
  explicit batch_operation(engine& pool, Args... args) : Batch(*this, pool, args...) {}

  bool cancel(bool terminal) noexcept override {
    if (terminal) this->call_off(asio::error::operation_aborted);
    return false;
  }
};

/// Makes a `Call`, a batch_operation, and waits for its result.
template <class Call, class... Args>
typename Call::result_type run_batch(engine& pool, time_point deadline, Args&&... args) {
  auto* call = new Call(pool, std::forward<Args>(args)...);
  auto result =
      access::make<future<typename Call::result_type>>(result_ptr<typename Call::result_type>(call, false));
  call->run(deadline);
  return result.get();
}

template <class Call>
struct initiate_batch : initiation {
  template <class Handler, class... Args>
  void operator()(Handler&& handler, std::chrono::nanoseconds timeout, Args&&... args) const {
    auto* call = new Call(*pool_, std::forward<Args>(args)...);
    const operation_ptr whole(call, false);
    detail::attach_handler<task_outcome<typename Call::result_type>>(whole, std::forward<Handler>(handler));
    call->start(deadline_after(timeout));
  }
};

/// The same as an Asio operation.
template <class Call, class Token, class... Args>
auto async_run_batch(engine& pool, std::remove_reference_t<Token>& token, std::chrono::nanoseconds timeout,
                     Args... args) {
  using signature = typename task_outcome<typename Call::result_type>::signature;
  return asio::async_initiate<Token, signature>(initiate_batch<Call>{initiation(pool)}, token,
                                                std::move(timeout), std::move(args)...);
}

}  // namespace detail
}  // namespace tidepool
