// SPDX-License-Identifier: BSL-1.0
// The queue policies other than the default.

#include <deque>
#include <tidepool/queue/codel_queue.hpp>
#include <tidepool/queue/lockfree_queue.hpp>
#include <tidepool/queue/priority_queue.hpp>
#include <tidepool/queue/work_stealing_queue.hpp>

#include "contenders.hpp"
#include "ours/pools.hpp"
#include "work/asio_adapters.hpp"
#include "work/results.hpp"

namespace bench {
namespace {

struct stealing : executing<tidepool::work_stealing_queue> {
  using executing::executing;

  void fork_join(auto first, const auto& second) {
    auto child = pool.submit(std::move(first));
    second();
    child.get();
  }
};

struct helping : stealing {
  explicit helping(setup shape) : stealing(shape, {.help_while_waiting = true}) {}
};

template <int Levels>
struct prioritised : executing<tidepool::priority_queue> {
  using executing::executing;
  void post(auto task) { pool.execute({.priority = scattered(Levels)}, std::move(task)); }
};

// The target is out of reach, so the queue keeps its accounts and sheds nothing.
struct patient_codel : executing<tidepool::codel_queue> {
  explicit patient_codel(setup shape)
      : executing(shape, tidepool::codel_queue{.target = 1min, .interval = 2min}) {}
};

class users_queue {
 public:
  void push(tidepool::queued_task task) { tasks_.push_back(std::move(task)); }

  std::optional<tidepool::queued_task> pop() {
    if (tasks_.empty()) return std::nullopt;
    std::optional<tidepool::queued_task> first(std::move(tasks_.front()));
    tasks_.pop_front();
    return first;
  }

  void erase_if(auto predicate) { std::erase_if(tasks_, predicate); }

 private:
  std::deque<tidepool::queued_task> tasks_;
};

}  // namespace

void add_tidepool_queues() {
  add_throughput_rows<stealing>("tidepool.stealing");
  add_basic_rows<posting<stealing>>("tidepool.stealing_post");
  add("tree", "tidepool.stealing_post", tree<posting<stealing>>);
  add_recursive_rows<stealing>("tidepool.stealing");
  add_recursive_rows<helping>("tidepool.helping");
  add_basic_rows<executing<tidepool::lockfree_queue, bounded>>("tidepool.lockfree");
  add_basic_rows<executing<tidepool::priority_queue>>("tidepool.priority");
  add_basic_rows<patient_codel>("tidepool.codel");
  add_basic_rows<executing<users_queue>>("tidepool.users_queue");
  add_flood<prioritised<3>>("priority:levels=3", "tidepool");
  add_flood<prioritised<101>>("priority:levels=101", "tidepool");
  add_flood<prioritised<1'000'000>>("priority:levels=1M", "tidepool");
}

}  // namespace bench
