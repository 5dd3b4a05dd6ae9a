// SPDX-License-Identifier: BSL-1.0
// The pool behind every public type. doc/design.md has the invariants; each group of members below names the
// file that implements it.
#pragma once

#include <tidepool/detail/entry.hpp>
#include <tidepool/options.hpp>
#include <tidepool/stats.hpp>
#include <tidepool/task.hpp>

#include <array>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <ctime>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "alerts.hpp"
#include "errands.hpp"
#include "error_sink.hpp"
#include "hill_climber.hpp"
#include "outstanding_work.hpp"
#include "reactor.hpp"
#include "recent_deadlines.hpp"
#include "sampler.hpp"
#include "thread_starter.hpp"
#include "totals.hpp"
#include "validation.hpp"
#include "worker.hpp"

namespace tidepool::detail {

/// Jobs go in and out through the queues without the mutex. All else happens in a `section`, which ends by
/// reconciling: whatever changed, it wakes, starts, admits or terminates what is due.
class engine : public std::enable_shared_from_this<engine> {
 public:
  class section;

  engine(thread_pool& pool, queue_choice queue, pool_options options, bool may_lack_threads);

  // admission.cpp
  error execute(job& task, const task_options& options, when_full full);
  void prepare(operation& task, const task_options& options);
  void submit(operation& task, when_full full) noexcept;
  void post(job& handler) noexcept;
  void post_aside(job& completion) noexcept;

  // cancellation.cpp
  bool withdraw(operation& unwanted, boost::system::error_code reason) noexcept;

  // worker_loop.cpp
  void run_here(worker& self, borrowed_function handler) noexcept;
  std::size_t poll();
  void serve();

  // waiting.cpp
  bool wait(operation& signal, std::uint32_t flags, std::span<operation* const> tasks, time_point deadline);
  void begin_blocking(worker& self) noexcept;
  void end_blocking(worker& self) noexcept;

  // watching.cpp
  void work_started() noexcept;
  void work_finished() noexcept;

  // threads.cpp
  std::size_t prestart();

  // monitor.cpp
  time_point retry_monitor() noexcept;

  // lifecycle.cpp
  operation_ptr when(milestone goal);
  bool pledge(when_full full) noexcept;
  void redeem() noexcept;
  bool await(milestone goal, time_point deadline);
  void refuse_own_thread() const;
  void set_paused(bool paused) noexcept;
  void shutdown(time_point stop_at) noexcept;
  std::vector<task> shutdown_now();
  void stop() noexcept;
  void join();
  void drain();
  [[nodiscard]] bool was_forced() noexcept;

  // destruction.cpp
  void finish() noexcept;
  void clear_shelves(bool for_good) noexcept;

  // engine.cpp
  [[nodiscard]] pool_options options();
  void reconfigure(const std::function<void(pool_options&)>& edit);
  [[nodiscard]] pool_stats stats();
  [[nodiscard]] std::size_t occupancy() noexcept;
  void report(std::exception_ptr exception) noexcept;

  [[nodiscard]] thread_pool& pool() const noexcept { return pool_; }
  [[nodiscard]] run_state state() const noexcept { return state_.load(); }
  [[nodiscard]] bool may_spin() const noexcept { return most_spinners_ != 0; }

 private:
  friend class visit;

  template <auto Hook>
  using worker_list = boost::intrusive::list<
      worker, boost::intrusive::member_hook<worker, boost::intrusive::list_member_hook<>, Hook>>;
  using operation_list = boost::intrusive::list<
      operation,
      boost::intrusive::member_hook<operation, decltype(operation::list_hook), &operation::list_hook>,
      boost::intrusive::constant_time_size<false>>;

  struct deadline_of {
    using type = time_point;
    time_point operator()(const operation& task) const noexcept { return task.deadline; }
  };
  using deadline_set = boost::intrusive::multiset<
      operation,
      boost::intrusive::member_hook<operation, decltype(operation::deadline_hook), &operation::deadline_hook>,
      boost::intrusive::key_of_value<deadline_of>>;

  struct adaptive_run {
    hill_climber climber;
    time_point since;
    std::uint64_t jobs;
    std::clock_t cpu;
  };

  enum class monitor_state : unsigned char { absent, present, barred };

  // Functions marked "locked" are called inside a section.

  // admission.cpp
  bool offer(work_queue& queue, job& added, seat* worker::* own);
  error execute_slowly(job& task, const task_options& options, when_full full);
  void post_slowly(job& handler) noexcept;
  void answer() noexcept;
  void admit(operation& task, when_full full) noexcept;
  bool place(operation& task, bool threads_start);               // locked
  void admit_waiters() noexcept;                                 // locked
  void shelve(job& handler) noexcept;                            // locked
  [[nodiscard]] gate stage_two() const noexcept;                 // locked
  [[nodiscard]] error closed_to(when_full full) const noexcept;  // locked

  // rejection.cpp
  enum class sequel : unsigned char { none, wait, run, hand_over };
  sequel overflow(operation& task, when_full full);  // locked
  void displace_oldest(operation& task);             // locked
  void follow(sequel next, operation& task, const rejection_policy& policy) noexcept;

  // cancellation.cpp
  void drop(job& unwanted, error reason) noexcept;   // locked
  void drop_throwing(operation& unwanted) noexcept;  // locked
  bool loosen(job& leaving) noexcept;                // locked
  bool unqueue(operation& task) noexcept;            // locked

  void count(boost::system::error_code outcome) noexcept;  // locked
  void finish_drop(job& dropped) noexcept;

  // deadlines.cpp
  void remember_deadline(operation& task) noexcept;
  void track(operation& task) noexcept;                     // locked
  void untrack(operation& task) noexcept;                   // locked
  operation_ptr take_expired(time_point time) noexcept;     // locked
  [[nodiscard]] time_point next_deadline() const noexcept;  // locked

  // running.cpp
  void run_operation(worker* self, operation& task, bool between_jobs);
  void run_started(worker* self, operation& task, bool between_jobs);
  void run_nested(worker* self, operation& task, bool started) noexcept;

  // running.hpp
  class task_frame;
  template <class Body>
  std::exception_ptr call_task(worker* self, std::uint64_t sample, bool uncaught, Body body);
  bool may_start(job& found) noexcept;
  void become_taker(worker& self) noexcept;
  void report_failure(std::exception_ptr failure) noexcept;

  // worker_loop.cpp
  template <class Body>
  void as_worker(bool stays, Body body);
  void work(worker& self);
  void run(worker& self, job& next);
  void begin(worker& self, job& found) noexcept;
  job* take_caught(worker& self) noexcept;
  void run_observed(worker& self, job& task);
  void run_other(worker& self, job& next);
  void run_offspring(worker& self, bool tasks);
  job* find(worker& self) noexcept;

  job* take(worker& self, bool paused) noexcept;
  job* attend(worker& self, std::uint32_t alerts) noexcept;
  job* take_ahead() noexcept;              // locked
  bool must_leave(worker& self) noexcept;  // locked

  // idling.cpp
  void idle(worker& self) noexcept;
  void let_jobs_gather(worker& self) noexcept;
  bool search(worker& self) noexcept;
  void stop_searching(worker& self) noexcept;
  void pass_on_work() noexcept;
  void stop_taking(worker& self) noexcept;
  void sleep(worker& self) noexcept;
  [[nodiscard]] bool sees_work() const noexcept;
  [[nodiscard]] std::uint32_t other_searchers(const worker& self) const noexcept;
  void wake(parker& bed) noexcept;  // locked
  void wake_sleeper() noexcept;     // locked
  void wake_all() noexcept;         // locked

  // strands.cpp
  void pace_strand(worker& self) noexcept;

  // threads.cpp
  void enlist(worker& added);                      // locked
  void dismiss(worker& self) noexcept;             // locked
  void start_thread(operation* first) noexcept;    // locked
  void start_failed(operation* first) noexcept;    // locked, while handling the exception
  void give_up_on(worker& failed) noexcept;        // locked, while handling the exception
  void confirm_start() noexcept;                   // locked
  [[nodiscard]] bool may_retire() const noexcept;  // locked
  bool launch(worker& fresh) noexcept;
  void thread_main(worker& self);
  void arrive_and_work(worker& self);
  void exit_thread(worker& self) noexcept;
  void join_threads() noexcept;

  // reconcile.cpp
  void reconcile() noexcept;                     // locked
  void publish() noexcept;                       // locked
  void staff() noexcept;                         // locked
  void unpark_later(const void* word) noexcept;  // locked
  void run_errands(errands& due) noexcept;
  [[nodiscard]] bool below_core() const noexcept;            // locked
  [[nodiscard]] std::size_t threads_owed() const noexcept;   // locked
  [[nodiscard]] bool wants_thread() const noexcept;          // locked
  [[nodiscard]] bool has_surplus() const noexcept;           // locked
  [[nodiscard]] bool has_idle_worker() const noexcept;       // locked
  [[nodiscard]] std::ptrdiff_t unattended_tasks() noexcept;  // locked
  [[nodiscard]] std::ptrdiff_t runnable() noexcept;          // locked

  // waiting.cpp
  void wait_as_worker(worker& self, nested_wait& wait);

  void update_blocked(worker& self) noexcept;                                                    // locked
  [[nodiscard]] static bool closes_cycle(const worker& self, const nested_wait& wait) noexcept;  // locked
  void resolve_stall() noexcept;                                                                 // locked

  // helping.cpp
  bool help_at_once(worker& self, operation& task) noexcept;
  void help(worker& self, operation& task) noexcept;
  bool help_with_any(worker& self, bool nudged) noexcept;
  void nudge(nested_wait& wait) noexcept;                   // locked
  [[nodiscard]] nested_wait* idle_helper() const noexcept;  // locked

  // watching.cpp
  void flush_work(worker& self) noexcept;
  void wait_at_reactor(time_point deadline) noexcept;
  bool become_watcher(worker& self) noexcept;             // locked
  [[nodiscard]] bool has_poller() const noexcept;         // locked
  void leave_reactor() noexcept;                          // locked
  void monitor_leaves_reactor(time_point time) noexcept;  // locked
  void keep_reactor_watched() noexcept;                   // locked
  void check_reactor(time_point time) noexcept;           // locked
  [[nodiscard]] bool unwatched() const noexcept;          // locked

  // polling.cpp
  int fetch_completions(worker& self, int most) noexcept;
  void let_events_gather(worker& self) noexcept;
  bool poll_reactor(worker& self) noexcept;
  void poll_between_jobs(worker& self) noexcept;

  // monitor.cpp
  void summon_monitor() noexcept;  // locked
  void monitor_main() noexcept;
  bool monitor_step(time_point& idle_since) noexcept;
  void adapt(time_point time) noexcept;                 // locked
  [[nodiscard]] time_point next_duty() const noexcept;  // locked

  // lifecycle.cpp
  operation_list& events(milestone goal) noexcept;  // locked
  void advance() noexcept;                          // locked
  void release_waiters() noexcept;                  // locked
  void begin_closing() noexcept;                    // locked
  void halt(job_list* unstarted) noexcept;          // locked
  job_list take_backlog() noexcept;                 // locked
  void fire(milestone reached) noexcept;            // locked
  [[nodiscard]] bool at_rest() noexcept;            // locked
  [[nodiscard]] bool drained() const noexcept;      // locked

  // engine.cpp
  [[nodiscard]] totals tally() const noexcept;  // locked

  // Fixed.
  thread_pool& pool_;
  const pool_options hooks_;  // its limits are stale: limits_ has those in force
  const std::uint64_t id_;
  const bool may_lack_threads_;
  const bool steals_;
  const bool helps_while_waiting_;
  const bool observes_tasks_;  // it has task hooks, or must not catch what they throw
  const bool has_policy_;      // a user's, whose calls may throw
  const std::size_t cpus_;
  const std::uint32_t most_spinners_;
  const thread_starter starter_;
  std::stop_source stop_source_;
  const std::stop_token stop_token_;
  const std::unique_ptr<work_queue> tasks_;
  const std::unique_ptr<work_queue> handlers_;

  // Read without the mutex, and seldom written.
  atomic<std::uint32_t> alerts_{0};
  gauge<int> recruits_;  // how many more threads a backlog could set to work, within a limit
  atomic<run_state> state_{run_state::running};
  atomic<bool> monitor_missing_{false};  // it has a duty, and could not be started

  atomic<std::size_t> joining_{0};  // threads past their last section, waiting for the one before

  doorbell bell_;
  outstanding_work work_;
  recent_deadlines recent_deadlines_;
  const sampler sampler_;
  alignas(apart) timings timings_;  // of the tasks that no live worker ran
  error_sink errors_;
  alignas(apart) reactor reactor_;
  cpu_claims cpu_claims_;
  std::recursive_mutex reconfiguring_;
  mutex joining_threads_;

  // The mutex guards all that follows.
  alignas(apart) mutex mutex_;
  limits limits_;
  errands errands_;
  totals totals_;

  bool paused_ = false;
  bool closing_ = false;  // it ends when it runs out of work
  bool sealed_ = false;   // the gates are shut while it makes sure that it has
  bool forced_ = false;   // it was stopped with work in hand
  bool destroying_ = false;
  bool gone_ = false;        // the destructor has finished
  std::size_t excused_ = 0;  // tasks that are running the destructor
  std::size_t pledges_ = 0;
  bool destroyed_from_within_ = false;  // so a pledge may be waiting for the destructor itself
  std::size_t visitors_ = 0;

  worker_list<&worker::crew_hook> crew_;
  worker_list<&worker::sleeper_hook> sleepers_;  // the most recently idle first
  std::size_t threads_ = 0;                      // the pool's own in the crew
  std::size_t live_threads_ = 0;                 // those, and the ones that have not finished leaving
  std::size_t servers_ = 0;  // those in the crew that the pool did not start, and that stay
  std::size_t starting_idle_ = 0;
  std::size_t blocked_ = 0;
  std::size_t last_number_ = 0;
  bool crowded_ = false;  // a backlog is above the capacity
  unsigned start_failures_ = 0;
  std::unique_ptr<joinable> last_exited_;  // the next to exit joins it

  job_list ahead_;  // due scheduled runs, and tasks that a worker took just as the pool was paused
  std::size_t ahead_count_ = 0;
  operation_list waiters_;
  std::size_t waiter_count_ = 0;
  deadline_set deadlines_;
  std::array<operation_list, static_cast<std::size_t>(milestone::terminated) + 1> events_;
  job_list late_;  // completions for the monitor or the destructor to run
  job_list dead_;  // handlers for the destructor to destroy

  parker* watcher_ = nullptr;  // who waits at the reactor
  bool reactor_is_busy_ = false;
  bool workers_poll_ = false;  // between their jobs, until the next check
  std::uint64_t jobs_seen_ = 0;
  time_point reactor_left_{};
  std::uint64_t polls_seen_ = 0;

  std::optional<adaptive_run> adapting_;
  std::size_t adaptive_target_ = 0;

  thread monitor_;
  parker monitor_bed_;
  monitor_state monitor_state_ = monitor_state::absent;
  time_point monitor_wakes_ = never;  // min() while it is awake
  bool monitor_stays_ = false;
  unsigned monitor_failures_ = 0;
  time_point monitor_retry_ = time_point::min();
  time_point stop_at_ = never;
  time_point retry_at_ = never;  // until then, no thread is started without a task
  time_point check_at_ = never;  // when the monitor next looks whether the reactor is neglected
};

/// Holds the mutex. Its end reconciles, unlocks, and runs the errands.
class engine::section {
 public:
  explicit section(engine& pool) noexcept : pool_(pool) { pool.mutex_.lock(); }
  ~section();

  section(const section&) = delete;
  section& operator=(const section&) = delete;

 private:
  engine& pool_;
};

/// Counts a worker, if there is one, as blocked while it lives.
class blocking_scope {
 public:
  explicit blocking_scope(worker* self) noexcept : self_(self) {
    if (self != nullptr) self->pool.begin_blocking(*self);
  }
  ~blocking_scope() {
    if (self_ != nullptr) self_->pool.end_blocking(*self_);
  }

  blocking_scope(const blocking_scope&) = delete;
  blocking_scope& operator=(const blocking_scope&) = delete;

 private:
  worker* self_;
};

/// A thread that runs users' code for the pool without being its worker. The pool is not idle, and does not
/// terminate, until it is done. Whoever makes one has already counted it in `visitors_`.
class visit {
 public:
  explicit visit(engine& to) noexcept : pool(&to), outer(std::exchange(here.visits, this)) {}
  ~visit();

  visit(const visit&) = delete;
  visit& operator=(const visit&) = delete;

  engine* pool;  // null if it destroyed the pool
  visit* outer;
  bool tidies = false;
  bool runs_task = false;  // one that no worker counts as open
};

}  // namespace tidepool::detail
