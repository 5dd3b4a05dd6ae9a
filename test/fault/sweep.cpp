// SPDX-License-Identifier: BSL-1.0
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>

#include "heap.hpp"
#include "support/sync.hpp"
#include "trial.hpp"

namespace fault {
namespace {

/// A user's policy, each of whose calls can fail. `push` can also fail after it has stored the task.
struct failing_queue : support::lifo_queue {
  void push(tidepool::queued_task task) {
    faults.pass(site::queue_call);
    lifo_queue::push(std::move(task));
    faults.pass(site::queue_call);
  }

  std::optional<tidepool::queued_task> pop() {
    faults.pass(site::queue_call);
    return lifo_queue::pop();
  }

  template <class Predicate>
  void erase_if(Predicate predicate) {
    faults.pass(site::queue_call);
    lifo_queue::erase_if(predicate);
  }
};

constexpr support::queue_kind users_queue{"a user's queue", support::queue_order::lifo, true,
                                          support::make_pool<failing_queue>};

/// The library keeps the memory of jobs for reuse. With plenty in stock, a trial that ends with more
/// live bytes than it began with has leaked.
void stock_job_memory() {
  tidepool::thread_pool pool(0);
  for (int each = 0; each < 8000; ++each) pool.execute([] {});
  for (int each = 0; each < 1000; ++each) pool.execute([large = std::array<char, 1000>()] { return large; });
  const auto strand = boost::asio::make_strand(pool);
  for (int each = 0; each < 1000; ++each) boost::asio::post(strand, [] {});
}

/// The most bytes that a failed construction of a plain `io_context` leaks. That is none with Boost 1.81, and
/// the registry of services with 1.91.
std::size_t measure_asios_leak() {
  std::size_t most = 0;
  for (int first = 0;; ++first) {
    const std::size_t before = heap::live_bytes();
    faults.arm({site::allocation, first});
    try {
      const boost::asio::io_context context(1);
      faults.disarm();
      return most;
    } catch (const std::bad_alloc&) {
      most = std::max(most, heap::live_bytes() - before);
    }
  }
}

/// Ends the program, naming the trial, if it is not destroyed within a minute. Boost.Test's own timeout would
/// go on to the next test, with the fault armed and the pool's threads alive.
class hang_alarm {
 public:
  explicit hang_alarm(const std::string& where) {
    message_ =
        boost::unit_test::framework::current_test_case().full_name() + ": " + where + ": it has hung\n";
    std::signal(SIGALRM, [](int /*signal*/) {
      std::_Exit(write(STDERR_FILENO, message_.data(), message_.size()) < 0 ? 2 : 1);
    });
    alarm(60);
  }
  ~hang_alarm() { alarm(0); }

  hang_alarm(const hang_alarm&) = delete;
  hang_alarm& operator=(const hang_alarm&) = delete;

 private:
  static inline std::string message_;
};

/// Returns whether the fault struck.
bool run_trial(void (*scenario)(trial&), const support::queue_kind& queue, const plan& fault,
               const char* site_name) {
  const std::string where = std::string(site_name) + " " + std::to_string(fault.first) + " (" +
                            std::to_string(fault.count) + " in a row) on " + queue.name;
  // Boost.Test prints the checkpoint after a crash.
  BOOST_TEST_CHECKPOINT(where);
  const hang_alarm guard(where);
  static const std::size_t asios_leak = measure_asios_leak();
  const std::size_t bytes = heap::live_bytes();
  const char* broken = nullptr;
  {
    trial run(queue, fault);
    scenario(run);
    broken = run.finish();
  }
  // The first run, without a fault, makes Asio's statics. A worker that destroyed its pool ends a moment
  // later.
  const std::size_t allowed =
      bytes + (fault.where == site::allocation ? asios_leak : 0) * static_cast<std::size_t>(faults.struck());
  const bool freed = support::eventually(
      [&] { return fragile::alive == 0 && (fault.where == site::none || heap::live_bytes() <= allowed); });
  BOOST_TEST_REQUIRE(freed, where << ": memory has leaked");
  BOOST_TEST(broken == nullptr, where << ": it does not hold that " << (broken != nullptr ? broken : ""));
  return faults.struck() != 0;
}

/// Returns how many places there were.
int sweep_site(void (*scenario)(trial&), const support::queue_kind& queue, site where, int in_a_row,
               const char* site_name) {
  int first = 0;
  while (run_trial(scenario, queue, {where, first, in_a_row}, site_name)) ++first;
  return first;
}

}  // namespace

void sweep(void (*scenario)(trial&)) {
  stock_job_memory();
  int places = 0;
  for (const support::queue_kind& queue : support::queues) {
    run_trial(scenario, queue, {}, "no fault");
    places += sweep_site(scenario, queue, site::allocation, 1, "allocation");
  }
  // Several in a row also fail what the pool does about the first.
  const support::queue_kind& fifo = support::queues.front();
  places += sweep_site(scenario, fifo, site::allocation, 3, "allocation");
  places += sweep_site(scenario, fifo, site::move, 1, "move");
  for (const int in_a_row : {1, 3}) {
    places += sweep_site(scenario, fifo, site::thread_start, in_a_row, "thread start");
    places += sweep_site(scenario, fifo, site::hook, in_a_row, "hook");
    places += sweep_site(scenario, users_queue, site::queue_call, in_a_row, "queue call");
  }
  BOOST_TEST(places > 0);
  BOOST_TEST_MESSAGE(places << " faults");
}

}  // namespace fault

// Asio's leak, as in measure_asios_leak.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:asio::execution_context::execution_context";
}
