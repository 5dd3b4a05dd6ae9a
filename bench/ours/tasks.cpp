// SPDX-License-Identifier: BSL-1.0
// `execute` on the default queue in every shape, then its variations.

#include <boost/asio/post.hpp>

#include "contenders.hpp"
#include "ours/pools.hpp"
#include "work/latency.hpp"
#include "work/throughput.hpp"

namespace bench {
namespace {

using tidepool::pool_options;
using tidepool::reject;

struct trying : default_adapter {
  using default_adapter::default_adapter;
  void post(auto task) { require(!pool.try_execute(std::move(task)), "try_execute refused a task"); }
};

struct through_task_executor : default_adapter {
  using default_adapter::default_adapter;
  void post(auto task) { boost::asio::post(pool.get_task_executor(), std::move(task)); }
};

struct with_deadline : default_adapter {
  using default_adapter::default_adapter;
  void post(auto task) { pool.execute({.deadline = deadline}, std::move(task)); }

  clock::time_point deadline = clock::now() + 1h;
};

void with_hooks(pool_options& options) {
  options.before_task = [] {};
  options.after_task = [](const std::exception_ptr&) {};
}

template <auto OnFull>
void small_queue(pool_options& options) {
  options.queue_capacity = small_capacity;
  options.on_full = OnFull;
}

void drop(tidepool::task /*refused*/) {}

struct catching : tweaked<small_queue<reject::abort>> {
  using executing::executing;

  void post(auto task) {
    try {
      pool.execute(std::move(task));
    } catch (const boost::system::system_error&) {
      ++refused;
    }
  }

  std::int64_t refused = 0;
};

struct trying_when_full : catching {
  using catching::catching;

  void post(auto task) {
    if (pool.try_execute(std::move(task))) ++refused;
  }
};

// The second thread wakes whether or not it polls, because its waking alone moves threads between CPUs.
double tasks_per_nanosecond(auto& adapter, bool poll) {
  constexpr int tasks = 50'000;
  const std::jthread poller([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms)) {
      if (poll) std::ignore = adapter.pool.stats();
    }
  });
  const auto start = clock::now();
  double done = 0;
  for (; clock::now() - start < 20ms; done += tasks) {
    complete(tasks, [&] { post_copies(adapter, tasks, counted_task<>{}); });
  }
  return done / nanoseconds_since(start);
}

void without_histograms(pool_options& options) { options.histograms = false; }

// Short spells on the two pools alternate, since the machine's own drift is larger than the effect.
figures flood_while_polling() {
  default_adapter watched(setup{});
  tweaked<without_histograms> bare(setup{});
  std::vector<double> shares;
  for (int i = 0; i < 41; ++i) {
    const double unwatched = tasks_per_nanosecond(bare, false);
    shares.push_back(100 * tasks_per_nanosecond(watched, true) / unwatched);
  }
  return {{"% of bare speed", percentile(shares, 0.5)}};
}

void add_full_queue_rows() {
  add("full:abort", "tidepool", overflow<catching>);
  add("full:try_execute", "tidepool", overflow<trying_when_full>);
  add("full:caller_runs", "tidepool", overflow<tweaked<small_queue<reject::caller_runs>>>);
  add("full:discard", "tidepool", overflow<tweaked<small_queue<reject::discard>>>);
  add("full:discard_oldest", "tidepool", overflow<tweaked<small_queue<reject::discard_oldest>>>);
  add("full:callable", "tidepool", overflow<tweaked<small_queue<&drop>>>);
  add_flood<tweaked<small_queue<reject::wait>>>("full:wait", "tidepool");
}

}  // namespace

void add_tidepool_tasks() {
  add_throughput_rows<default_adapter>("tidepool.execute");
  add_latency_rows<default_adapter>("tidepool.execute");
  add_basic_rows<tweaked<bounded>>("tidepool.bounded");
  add_basic_rows<trying>("tidepool.try_execute");
  add_basic_rows<through_task_executor>("tidepool.task_executor");
  add_basic_rows<tweaked<with_hooks>>("tidepool.hooks");
  add_basic_rows<with_deadline>("tidepool.deadline");
  add_full_queue_rows();
  add("stats_polled", "tidepool", flood_while_polling, length::medium);
}

}  // namespace bench
