// SPDX-License-Identifier: BSL-1.0
#include <folly/executors/CPUThreadPoolExecutor.h>
#include <folly/executors/SerialExecutor.h>
#include <folly/executors/task_queue/LifoSemMPMCQueue.h>
#include <folly/futures/Future.h>

#include "contenders.hpp"
#include "work/peer.hpp"

namespace bench {
namespace {

using folly::CPUThreadPoolExecutor;
using folly::QueueBehaviorIfFull;
using task_queue = std::unique_ptr<folly::BlockingQueue<CPUThreadPoolExecutor::CPUTask>>;

struct folly_pool : adapter {
  explicit folly_pool(setup shape, task_queue queue = CPUThreadPoolExecutor::makeDefaultQueue())
      : pool({shape.workers, shape.workers}, std::move(queue)) {}

  void post(auto task) { pool.add(std::move(task)); }
  auto submit(answer task) { return folly::via(&pool, task); }

  CPUThreadPoolExecutor pool;
};

struct folly_strand : folly_pool {
  using folly_pool::folly_pool;
  void post(auto task) { strand->add(std::move(task)); }

  folly::Executor::KeepAlive<> strand = folly::SerialExecutor::create(&pool);
};

template <std::int8_t Levels>
struct folly_priority : folly_pool {
  explicit folly_priority(setup shape)
      : folly_pool(shape, CPUThreadPoolExecutor::makeDefaultPriorityQueue(Levels)) {}

  // folly's priorities are centred on zero.
  void post(auto task) {
    pool.addWithPriority(std::move(task), static_cast<std::int8_t>(scattered(Levels) - Levels / 2));
  }
};

template <QueueBehaviorIfFull OnFull>
struct folly_bounded : folly_pool {
  using queue = folly::LifoSemMPMCQueue<CPUThreadPoolExecutor::CPUTask, OnFull>;

  explicit folly_bounded(setup shape) : folly_pool(shape, std::make_unique<queue>(small_capacity)) {}

  void post(auto task) {
    try {
      pool.add(std::move(task));
    } catch (const folly::QueueFullException&) {
      ++refused;
    }
  }

  std::int64_t refused = 0;
};

}  // namespace

void add_folly() {
  add_peer_rows<folly_pool>("folly");
  add_strand_rows<folly_strand>("folly");
  add_flood<folly_priority<3>>("priority:levels=3", "folly");
  add_flood<folly_priority<101>>("priority:levels=101", "folly");
  add("full:abort", "folly", overflow<folly_bounded<QueueBehaviorIfFull::THROW>>);
  add_flood<folly_bounded<QueueBehaviorIfFull::BLOCK>>("full:wait", "folly");
}

}  // namespace bench
