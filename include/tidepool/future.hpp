// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <tidepool/detail/completion.hpp>

#include <boost/asio/deferred.hpp>
#include <chrono>
#include <exception>
#include <future>
#include <type_traits>
#include <utility>

namespace tidepool {

/// The outcome of one task. Move-only; it may outlive the pool.
///
/// Every member but `valid`, `ready` and `cancel` throws `std::future_error` on a future that is not valid.
template <class R>
class future {
 public:
  /// A future that is not valid.
  future() noexcept = default;

  /// Leaves `other` not valid.
  future(future&& other) noexcept = default;

  /// Drops what this future held, as the destructor does.
  future& operator=(future other) noexcept {
    operation_.swap(other.operation_);
    return *this;
  }

  /// Neither blocks nor cancels. If the task throws or is refused, that goes to the pool's `on_error`.
  ~future() {
    if (operation_) operation_->disown();
  }

  /// Waits, and returns the result or throws the failure. The future is then not valid.
  R get() {
    wait();
    const detail::outcome_ptr<detail::result_operation<R>> done(operation_.detach());
    if (done->exception || done->code) std::rethrow_exception(done->take_error());
    if constexpr (!std::is_void_v<R>) return R(std::move(*done->value));
  }

  /// Waits for the outcome. On a worker, throws `error::deadlock` if it could never come.
  void wait() const { checked().wait(); }

  /// Waits for the outcome, for `timeout` at most.
  template <class Rep, class Period>
  std::future_status wait_for(std::chrono::duration<Rep, Period> timeout) const {
    return wait_until(detail::deadline_after(timeout));
  }

  /// Waits for the outcome, until `time` at most.
  template <class Clock, class Duration>
  std::future_status wait_until(std::chrono::time_point<Clock, Duration> time) const {
    return checked().wait(detail::deadline_at(time)) ? std::future_status::ready
                                                     : std::future_status::timeout;
  }

  /// Whether `get()` would return without waiting.
  [[nodiscard]] bool ready() const noexcept { return operation_ && operation_->ready(); }

  /// False once moved from, or consumed by `get` or `async_get`.
  [[nodiscard]] bool valid() const noexcept { return operation_ != nullptr; }

  /// Cancels a waiting task, or requests the stop token of a running one. True if the task will now never
  /// start.
  bool cancel() noexcept { return operation_ && detail::operation_ptr(operation_)->cancel(true); }

  /// Waits for the outcome without blocking. The future is then not valid.
  ///
  /// @par Handler signature
  /// As `thread_pool::async_submit`.
  /// @par Executor
  /// The handler's associated executor; by default the pool's.
  /// @par Cancellation
  /// Cancels the task, as for `thread_pool::async_submit`.
  /// @par Errors
  /// The task's exception, or a `boost::system::system_error`.
  /// @par Thread safety
  /// One future must not be used from two threads at once.
  template <asio::completion_token_for<typename detail::task_outcome<R>::signature> Token = asio::deferred_t>
  auto async_get(Token&& token = {}) {
    const initiate_get start{detail::initiation(*checked().owner)};
    return asio::async_initiate<Token, typename detail::task_outcome<R>::signature>(start, token,
                                                                                    future(std::move(*this)));
  }

 private:
  friend struct detail::access;

  struct initiate_get : detail::initiation {
    template <class Handler>
    void operator()(Handler&& handler, future awaited) const {
      detail::attach_handler<detail::task_outcome<R>>(awaited.operation_, std::forward<Handler>(handler));
      awaited.operation_.reset();
    }
  };

  explicit future(detail::result_ptr<R> operation) noexcept : operation_(std::move(operation)) {}

  [[nodiscard]] detail::operation& checked() const {
    if (!operation_) throw std::future_error(std::future_errc::no_state);
    return *operation_;
  }

  detail::result_ptr<R> operation_;
};

namespace detail {

template <task_function F>
future<task_result_t<F>> submit_function(engine& pool, const task_options& options, F&& function,
                                         when_full full) {
  detail::check_task<F>(function);
  auto task = detail::make_operation(std::forward<F>(function));
  prepare(pool, *task, options);
  submit(*task, full);
  return access::make<future<task_result_t<F>>>(std::move(task));
}

}  // namespace detail
}  // namespace tidepool
