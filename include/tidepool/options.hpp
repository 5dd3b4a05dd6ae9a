// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <tidepool/detail/joinable.hpp>
#include <tidepool/detail/time.hpp>
#include <tidepool/rejection.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace tidepool {

/// A `queue_capacity` or `max_waiting` without a limit.
inline constexpr std::size_t unbounded = PTRDIFF_MAX;

/// The most tasks that nest on top of what a thread was running, through waits or `reject::caller_runs`. One
/// more fails with `error::deadlock`.
inline constexpr std::size_t max_nesting = 256;

/// The CPUs that the process may use: the smaller of its affinity mask and its cgroup quota, rounded up.
TIDEPOOL_DECL std::size_t available_cpus();

/// When a pool starts threads above `core_threads`.
enum class growth : unsigned char {
  queue_first,    ///< Once the queue is full.
  threads_first,  ///< Whenever no worker is idle.
  adaptive,       ///< While more threads give more throughput, or all are blocked.
};

/// The type of `terminate_on_error`.
struct BOOST_SYMBOL_VISIBLE terminate_on_error_t {
  /// Ends the process with `exception` as the active one.
  [[noreturn]] TIDEPOOL_DECL void operator()(const std::exception_ptr& exception) const noexcept;
};

/// An `on_error` that ends the process. What a worker's task or handler throws is not caught at all, so a
/// debugger or core dump shows the throw site.
inline constexpr terminate_on_error_t terminate_on_error{};

/// Nanoseconds that any duration converts to, saturating at the ends of the range.
struct any_duration : std::chrono::nanoseconds {
  /// Rounds up.
  template <class Rep, class Period>
  constexpr any_duration(std::chrono::duration<Rep, Period> span) noexcept
      : std::chrono::nanoseconds(detail::saturate(span)) {}
};

/// A callable that starts a pool's threads, or none.
class any_thread_factory {
 public:
  /// None: the pool uses `std::thread`.
  any_thread_factory(std::nullptr_t = nullptr) noexcept {}

  /// `factory(name, body)` returns a joinable thread that runs `body`, or throws.
  template <class Factory>
    requires(!std::same_as<Factory, any_thread_factory>) &&
            detail::thread_like<std::invoke_result_t<Factory&, const std::string&, std::function<void()>>>
  any_thread_factory(Factory factory) {
    using thread = std::invoke_result_t<Factory&, const std::string&, std::function<void()>>;
    if (detail::is_empty(factory)) return;
    start_ = [shared = std::make_shared<Factory>(std::move(factory))](const std::string& name,
                                                                      std::function<void()> body) {
      return std::make_unique<detail::joinable_as<thread>>([&] { return (*shared)(name, std::move(body)); });
    };
  }

  /// False for none.
  explicit operator bool() const noexcept { return static_cast<bool>(start_); }

  /// Starts a thread.
  std::unique_ptr<detail::joinable> operator()(const std::string& name, std::function<void()> body) const {
    return start_(name, std::move(body));
  }

 private:
  std::function<std::unique_ptr<detail::joinable>(const std::string&, std::function<void()>)> start_;
};

/// A pool's settings. Hooks are called from many threads at once.
struct pool_options {
  /// Threads are named `name-N`, cut to the system's limit with `N` kept.
  std::string name = "tidepool";

  /// Threads kept when idle, started on demand. By default `available_cpus()`, at most `max_threads`.
  std::optional<std::size_t> core_threads{};

  /// The most workers, up to 32768. By default `core_threads`, at least 1.
  std::optional<std::size_t> max_threads{};

  /// The most tasks that wait in the queue. 0 hands each task straight to a worker.
  std::size_t queue_capacity = 16384;

  /// How long a thread above `core_threads` stays idle before it exits.
  any_duration keep_alive = std::chrono::seconds(60);

  /// Whether core threads exit after `keep_alive` too.
  bool core_threads_time_out = false;

  /// When threads above `core_threads` start.
  tidepool::growth growth = tidepool::growth::queue_first;

  /// What happens to a task that finds the pool full.
  rejection_policy on_full = reject::abort;

  /// The most submitters that `reject::wait` holds. One more gets `error::rejected`.
  std::size_t max_waiting = 65536;

  /// Starts the workers' threads.
  any_thread_factory thread_factory{};

  /// Runs on each new worker. If it throws, the thread has failed to start and runs nothing.
  std::function<void()> on_thread_start{};

  /// Runs on each worker as it exits.
  std::function<void()> on_thread_stop{};

  /// Runs before each task, on its thread. If it throws, the task fails unrun.
  std::function<void()> before_task{};

  /// Runs after each task, on its thread, with its exception if any.
  std::function<void(std::exception_ptr)> after_task{};

  /// Runs on the submitting thread, and returns a callable that the worker calls with the task's body.
  std::function<std::function<void(const std::function<void()>&)>()> capture_context{};

  /// Runs once, when the last worker has left.
  std::function<void()> on_terminated{};

  /// Gets every exception that has no other receiver. By default, a rate-limited line on stderr.
  std::function<void(std::exception_ptr)> on_error{};

  /// Whether tasks are timed for the histograms of `stats()`. Without them, no run time is found slow.
  bool histograms = true;
};

}  // namespace tidepool
