// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <tidepool/detail/entry.hpp>
#include <tidepool/detail/function_job.hpp>
#include <tidepool/detail/handler_allocator.hpp>

#include <boost/asio/execution.hpp>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace tidepool {

namespace detail {

// The properties that are part of an executor's type.
inline constexpr unsigned blocks_always = 1;
inline constexpr unsigned tracks_work = 2;

/// Points to an engine, and counts as outstanding work on it if `Tracked`.
template <bool Tracked>
class engine_handle {
 public:
  explicit engine_handle(engine& pool) noexcept : pool_(&pool) {}
  engine& operator*() const noexcept { return *pool_; }
  bool operator==(const engine_handle&) const noexcept = default;

 private:
  engine* pool_;
};

template <>
class engine_handle<true> {
 public:
  explicit engine_handle(engine& pool) noexcept : pool_(&pool) { work_started(pool); }
  engine_handle(engine_handle&& other) noexcept : pool_(std::exchange(other.pool_, nullptr)) {}
  engine_handle(const engine_handle& other) noexcept : pool_(other.pool_) {
    if (pool_ != nullptr) work_started(*pool_);
  }
  engine_handle& operator=(engine_handle other) noexcept {
    std::swap(pool_, other.pool_);
    return *this;
  }
  ~engine_handle() {
    if (pool_ != nullptr) work_finished(*pool_);
  }

  engine& operator*() const noexcept { return *pool_; }
  bool operator==(const engine_handle&) const noexcept = default;

 private:
  engine* pool_;
};

}  // namespace detail

/// The executor of a pool's handlers, which are never refused. It has the properties of
/// `asio::thread_pool`'s executor: use them through `asio::require`, `asio::prefer` and `asio::query`.
template <class Allocator, unsigned Bits>
class basic_executor {
  using blocking_t = asio::execution::blocking_t;
  using relationship_t = asio::execution::relationship_t;
  using outstanding_work_t = asio::execution::outstanding_work_t;

  static constexpr bool always = (Bits & detail::blocks_always) != 0;
  static constexpr bool tracked = (Bits & detail::tracks_work) != 0;

 public:
  /// The result of requiring `std::allocator` converts to and from the type that names it.
  template <class Other>
    requires detail::is_default_allocator<Allocator> && detail::is_default_allocator<Other>
  basic_executor(const basic_executor<Other, Bits>& other) noexcept
      : basic_executor(*other.engine_, {}, other.never_, other.continuation_) {}

  /// Runs `function` on the pool as a handler: at once if this thread is its worker, unless
  /// `blocking.never` is set. With `blocking.always` it waits, and throws `error::shut_down` if the pool
  /// stops first.
  template <class F>
  void execute(F&& function) const {
    if constexpr (always) {
      std::decay_t<F> local(std::forward<F>(function));
      detail::post_and_wait(*engine_, detail::borrow(local));
    } else {
      send(std::forward<F>(function), allocator_, !never_);
    }
  }

  /// Whether the calling thread works for the pool.
  [[nodiscard]] bool running_in_this_thread() const noexcept { return detail::running_in(*engine_); }

  /// Equal if the pool and every property are.
  bool operator==(const basic_executor&) const noexcept = default;

  /// The same for two that convert to each other.
  template <class Other>
    requires detail::is_default_allocator<Allocator> && detail::is_default_allocator<Other>
  bool operator==(const basic_executor<Other, Bits>& other) const noexcept {
    return *this == basic_executor(other);
  }

  /// @name Properties
  /// @{

  /// `execute` may run the function before it returns.
  auto require(blocking_t::possibly_t /*property*/) const {
    return with < Bits & ~detail::blocks_always > (false);
  }

  /// `execute` never runs the function before it returns.
  auto require(blocking_t::never_t /*property*/) const {
    return with < Bits & ~detail::blocks_always > (true);
  }

  /// `execute` returns when the function has.
  auto require(blocking_t::always_t /*property*/) const {
    return with < Bits | detail::blocks_always > (false);
  }

  /// Functions are new work.
  basic_executor require(relationship_t::fork_t /*property*/) const {
    return {*engine_, allocator_, never_, false};
  }

  /// Functions continue the caller's work.
  basic_executor require(relationship_t::continuation_t /*property*/) const {
    return {*engine_, allocator_, never_, true};
  }

  /// The executor keeps `join()` and `shutdown()` from finishing.
  auto require(outstanding_work_t::tracked_t /*property*/) const {
    return with < Bits | detail::tracks_work > (never_);
  }

  /// The executor holds no work.
  auto require(outstanding_work_t::untracked_t /*property*/) const {
    return with < Bits & ~detail::tracks_work > (never_);
  }

  /// Queued functions are stored with this allocator.
  template <class Other>
  basic_executor<Other, Bits> require(asio::execution::allocator_t<Other> property) const {
    return {*engine_, property.value(), never_, continuation_};
  }

  /// Queued functions, and those of a strand on this executor, are stored in the pool's own memory.
  basic_executor<detail::handler_allocator<void>, Bits> require(
      asio::execution::allocator_t<std::allocator<void>> /*property*/) const {
    return {*engine_, {}, never_, continuation_};
  }

  /// Queued functions are stored in the pool's own memory.
  basic_executor<std::allocator<void>, Bits> require(asio::execution::allocator_t<void> /*property*/) const {
    return {*engine_, {}, never_, continuation_};
  }

  /// The pool.
  thread_pool& query(asio::execution::context_t /*property*/) const noexcept { return context(); }

  /// Whether `execute` waits for the function.
  constexpr blocking_t query(blocking_t /*property*/) const noexcept {
    if (always) return blocking_t::always;
    return never_ ? blocking_t(blocking_t::never) : blocking_t(blocking_t::possibly);
  }

  /// Whether functions continue the caller's work.
  constexpr relationship_t query(relationship_t /*property*/) const noexcept {
    return continuation_ ? relationship_t(relationship_t::continuation)
                         : relationship_t(relationship_t::fork);
  }

  /// Whether the executor holds work.
  static constexpr outstanding_work_t query(outstanding_work_t /*property*/) noexcept {
    return tracked ? outstanding_work_t(outstanding_work_t::tracked)
                   : outstanding_work_t(outstanding_work_t::untracked);
  }

  /// Functions run on threads.
  static constexpr asio::execution::mapping_t query(asio::execution::mapping_t /*property*/) noexcept {
    return asio::execution::mapping_t::thread;
  }

  /// The allocator.
  template <class Other>
  constexpr Allocator query(asio::execution::allocator_t<Other> /*property*/) const noexcept {
    return allocator_;
  }

  /// `max_threads`, plus the attached threads.
  std::size_t query(asio::execution::occupancy_t /*property*/) const noexcept {
    return detail::occupancy(*engine_);
  }

  /// @}
  /// @name Networking TS
  /// @{

  /// The pool.
  [[nodiscard]] thread_pool& context() const noexcept { return detail::pool_of(*engine_); }

  /// Adds outstanding work.
  void on_work_started() const noexcept { detail::work_started(*engine_); }

  /// Ends outstanding work.
  void on_work_finished() const noexcept { detail::work_finished(*engine_); }

  /// Runs `function` at once on a worker, and queues it from any other thread.
  template <class F, class Other>
  void dispatch(F&& function, const Other& allocator) const {
    send(std::forward<F>(function), allocator, true);
  }

  /// Queues `function`.
  template <class F, class Other>
  void post(F&& function, const Other& allocator) const {
    send(std::forward<F>(function), allocator, false);
  }

  /// Queues `function`.
  template <class F, class Other>
  void defer(F&& function, const Other& allocator) const {
    post(std::forward<F>(function), allocator);
  }

  /// @}

 private:
  template <class, unsigned>
  friend class basic_executor;
  friend struct detail::access;

  explicit basic_executor(detail::engine& pool) noexcept : engine_(pool) {}

  basic_executor(detail::engine& pool, const Allocator& allocator, bool never, bool continuation) noexcept
      : engine_(pool), allocator_(allocator), never_(never), continuation_(continuation) {}

  template <unsigned OtherBits>
  basic_executor<Allocator, OtherBits> with(bool never) const {
    return {*engine_, allocator_, never, continuation_};
  }

  template <class F, class Other>
  void send(F&& function, [[maybe_unused]] const Other& allocator, bool may_run_here) const {
    using function_type = std::decay_t<F>;
    constexpr auto kind = detail::job_kind::handler;
    detail::engine& pool = *engine_;
    if (may_run_here && detail::may_dispatch(pool)) {
      function_type local(std::forward<F>(function));
      detail::run_here(pool, detail::borrow(local));
    } else if constexpr (detail::is_default_allocator<Other>) {
      detail::post(pool, detail::make_function_job<kind>(std::forward<F>(function)));
    } else {
      using stored = detail::allocated_function<function_type, Other>;
      detail::post(pool, detail::make_function_job<kind>(stored(std::forward<F>(function), allocator)));
    }
  }

  detail::engine_handle<tracked> engine_;
  [[no_unique_address]] Allocator allocator_{};
  bool never_ = false;
  bool continuation_ = false;
};

/// The type of `thread_pool::get_executor()`, whatever the queue policy.
using executor = basic_executor<std::allocator<void>, 0>;

}  // namespace tidepool
