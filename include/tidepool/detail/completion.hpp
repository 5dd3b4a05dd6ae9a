// SPDX-License-Identifier: BSL-1.0
// Carries an operation's outcome to an Asio completion handler. Every asynchronous call ends here.
#pragma once

#include <tidepool/detail/task_operation.hpp>
#include <tidepool/executor.hpp>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/associated_allocator.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/execution_context.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/system_executor.hpp>
#include <boost/smart_ptr/allocate_unique.hpp>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace tidepool::detail {

/// Turns the outcome of a task into a handler's arguments.
template <class R>
struct task_outcome {
  using value_type = std::conditional_t<std::is_default_constructible_v<R>, R, std::optional<R>>;
  using signature = void(std::exception_ptr, value_type);

  template <class Handler>
  static void deliver(Handler& handler, operation& done) {
    std::exception_ptr failure = done.take_error();
    std::optional<value_type> value;
    try {
      if (!failure) value.emplace(std::move(*static_cast<result_operation<R>&>(done).value));
    } catch (...) {
      failure = std::current_exception();
    }
    if (!value) value.emplace();
    forget_outcome(done);
    std::move(handler)(std::move(failure), std::move(*value));
  }
};

template <>
struct task_outcome<void> {
  using signature = void(std::exception_ptr);

  template <class Handler>
  static void deliver(Handler& handler, operation& done) {
    std::move(handler)(done.take_error());
  }
};

/// The same for an operation that waits for a milestone.
struct event_outcome {
  using signature = void(boost::system::error_code);

  template <class Handler>
  static void deliver(Handler& handler, operation& done) {
    std::move(handler)(boost::system::error_code(done.code));
  }
};

/// Whether `candidate` runs its functions on `pool`.
template <class Executor>
bool belongs_to(const Executor& candidate, engine& pool) noexcept {
  if constexpr (requires {
                  static_cast<asio::execution_context&>(asio::query(candidate, asio::execution::context));
                }) {
    const asio::execution_context& context = asio::query(candidate, asio::execution::context);
    return &context == &context_of(pool);
  } else {
    return false;
  }
}

/// Calls `Handler` on `Executor` with an operation's outcome.
template <class Outcome, class Handler, class Executor>
class completion final : public job, public continuation {
  using executor_type = Executor;
  using work_guard = asio::executor_work_guard<executor_type>;

  static constexpr bool in_arena = is_default_allocator<asio::associated_allocator_t<Handler>>;

  // The executor allocates on a worker and frees on a thread of its own, which the pool's memory is made for.
  using allocator_type =
      std::conditional_t<in_arena, handler_allocator<void>, asio::associated_allocator_t<Handler>>;

  static constexpr bool can_post =
      !asio::execution::is_executor<executor_type>::value ||
      asio::can_require<executor_type, asio::execution::blocking_t::never_t>::value;

 public:
  static void attach(operation_ptr awaited, Handler&& handler, executor_type on, bool holds_own_pool) {
    operation& target = *awaited;
    auto slot = asio::get_associated_cancellation_slot(handler);
    const allocator_type allocator = allocator_of(handler);
    std::unique_ptr<completion, job_deleter> made(
        make(allocator, std::move(awaited), std::move(handler), std::move(on), holds_own_pool));
    // The slot is not cleared on completion: that happens on another thread than `emit` may be on.
    if (slot.is_connected()) {
      slot.assign([held = made->awaited_](asio::cancellation_type type) {
        if (type == asio::cancellation_type::none) return;
        operation_ptr(held)->cancel((type & asio::cancellation_type::terminal) !=
                                    asio::cancellation_type::none);
      });
    }
    target.continue_with(*made.release());
  }

  completion(operation_ptr awaited, Handler&& handler, executor_type&& on, bool holds_own_pool)
      : job(job_kind::completion),
        awaited_(std::move(awaited)),
        allocator_(allocator_of(handler)),
        handler_(std::move(handler)),
        executor_(std::move(on)) {
    if (!on_own_pool() && (holds_own_pool || !detail::belongs_to(executor_, *awaited_->owner))) {
      work_.emplace(executor_);
    }
  }

 private:
  friend job_deleter;

  /// The function that the handler's executor gets. Destroying it unrun destroys the outcome and the handler.
  struct upcall {
    using allocator_type = completion::allocator_type;
    [[nodiscard]] allocator_type get_allocator() const noexcept { return allocator; }

    void operator()() {
      const outcome_ptr<> done = std::move(outcome);
      Handler handler(std::move(self->handler_));
      self.reset();
      Outcome::deliver(handler, *done);
    }

    allocator_type allocator;
    outcome_ptr<> outcome;  // it keeps the engine, which the handler may refer to
    std::unique_ptr<completion, job_deleter> self;
  };

  template <class... Args>
  static completion* make([[maybe_unused]] const allocator_type& allocator, Args&&... args) {
    if constexpr (in_arena) {
      return detail::make_job<completion, arena::tasks>(std::forward<Args>(args)...);
    } else {
      return boost::allocate_unique<completion>(allocator, std::forward<Args>(args)...).release().ptr();
    }
  }

  static allocator_type allocator_of([[maybe_unused]] const Handler& handler) noexcept {
    if constexpr (in_arena) {
      return {};
    } else {
      return asio::get_associated_allocator(handler);
    }
  }

  [[nodiscard]] bool on_own_pool() const noexcept {
    if constexpr (std::is_same_v<executor_type, executor>) {
      return &access::engine_of(executor_) == awaited_->owner.get();
    } else {
      return false;
    }
  }

  void resume(bool on_worker) noexcept override {
    engine& pool = *awaited_->owner;
    if (on_worker) {
      hand_over(pool, true, true);
    } else if (on_own_pool()) {
      detail::post(pool, this);
    } else if (can_post) {
      hand_over(pool, false);
    } else {
      post_aside(pool, this);
    }
  }

  void invoke(const std::stop_token& /*stop*/) override { hand_over(*awaited_->owner, true); }

  void destroy() noexcept override {
    if constexpr (in_arena) {
      detail::unmake_job(this);
    } else {
      // The handler may own the memory, so it goes last.
      [[maybe_unused]] const Handler last(std::move(handler_));
      typename std::allocator_traits<allocator_type>::template rebind_alloc<completion> allocator(allocator_);
      this->~completion();
      allocator.deallocate(this, 1);
    }
  }

  // The guard outlives the call into the executor, so its context cannot finish and vanish during it.
  void hand_over(engine& pool, bool may_run_here, bool on_worker = false) noexcept {
    // A worker holds the operation until it has published it.
    const operation_ptr keeps_engine = on_worker ? nullptr : awaited_;
    try {
      const bool here = on_own_pool();
      const std::optional<work_guard> work(std::move(work_));
      const executor_type target(std::move(executor_));
      upcall call{allocator_, outcome_ptr<>(awaited_.detach()),
                  std::unique_ptr<completion, job_deleter>(this)};
      if (here) {
        call();
      } else if (may_run_here) {
        asio::dispatch(target, std::move(call));
      } else if constexpr (can_post) {
        asio::post(target, std::move(call));
      }
    } catch (...) {
      report(pool, std::current_exception());
    }
  }

  operation_ptr awaited_;
  [[no_unique_address]] allocator_type allocator_;
  Handler handler_;
  executor_type executor_;
  std::optional<work_guard> work_;
};

/// Has `handler` called with the outcome of `awaited`, and lets its cancellation slot cancel that.
template <class Outcome, class Handler>
void attach_handler(operation_ptr awaited, Handler handler, bool holds_own_pool = true) {
  const auto attach = [&]<class Executor>(Executor on) {
    completion<Outcome, Handler, Executor>::attach(std::move(awaited), std::move(handler), std::move(on),
                                                   holds_own_pool);
  };
  auto associated = asio::get_associated_executor(handler, access::make<executor>(*awaited->owner));
  // A coroutine hides its executor's type, at the cost of allocations and indirect calls.
  if constexpr (std::is_same_v<decltype(associated), asio::any_io_executor>) {
    if (const auto* hidden = associated.template target<asio::io_context::executor_type>())
      return attach(*hidden);
  }
  attach(std::move(associated));
}

/// The base of initiations: `asio::cancel_after` finds the executor for its timer here.
class initiation {
 public:
  using executor_type = executor;

  explicit initiation(engine& pool) noexcept : pool_(&pool) {}
  [[nodiscard]] executor_type get_executor() const noexcept { return access::make<executor>(*pool_); }

 protected:
  engine* pool_;
};

struct initiate_submit : initiation {
  template <class Handler, class F>
  void operator()(Handler&& handler, const task_options& options, F&& function) const {
    operation* const task = detail::make_job<brief_operation<std::decay_t<F>>, arena::tasks>(
        std::in_place, std::forward<F>(function));
    operation_ptr readers_hold(task, false);
    prepare(*pool_, *task, options);
    job_ptr pools_hold(task);
    detail::attach_handler<task_outcome<task_result_t<F>>>(std::move(readers_hold),
                                                           std::forward<Handler>(handler));
    submit(static_cast<operation&>(*pools_hold.release()), when_full::apply_policy_async);
  }
};

struct initiate_wait_idle : initiation {
  template <class Handler>
  void operator()(Handler&& handler) const {
    detail::attach_handler<event_outcome>(when(*pool_, milestone::idle), std::forward<Handler>(handler));
  }
};

/// A timer on the pool itself would keep it from terminating.
struct initiate_await_termination {
  using executor_type = asio::system_executor;
  [[nodiscard]] static executor_type get_executor() noexcept { return {}; }

  template <class Handler>
  void operator()(Handler&& handler) const {
    detail::attach_handler<event_outcome>(when(*pool, milestone::terminated), std::forward<Handler>(handler),
                                          false);
  }

  engine* pool;
};

}  // namespace tidepool::detail
