// SPDX-License-Identifier: BSL-1.0
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <list>

#include "contenders.hpp"
#include "work/asio_adapters.hpp"
#include "work/coroutines.hpp"
#include "work/io.hpp"
#include "work/peer.hpp"

namespace bench {
namespace {

asio::awaitable<int> answer_later() { co_return answer{}(); }

struct asio_pool : adapter {
  explicit asio_pool(setup shape) : pool(static_cast<std::size_t>(shape.workers)) {}

  auto executor() { return pool.get_executor(); }

  std::future<int> submit(answer task) {
    std::packaged_task<int()> work(task);
    auto result = work.get_future();
    asio::post(pool, [work = std::move(work)]() mutable { work(); });
    return result;
  }

  auto offload() { return asio::co_spawn(pool, answer_later(), asio::use_awaitable); }

  asio::thread_pool pool;
};

// The guard is destroyed first, which lets the thread end.
struct event_loop {
  asio::io_context context{1};
  std::jthread thread;
  asio::executor_work_guard<asio::io_context::executor_type> guard{context.get_executor()};
};

figures tcp_on_loops() {
  std::list<event_loop> loops(static_cast<std::size_t>(cpus()));
  std::vector<any_io_executor> executors;
  for (auto& loop : loops) {
    loop.thread = std::jthread([&loop] { loop.context.run(); });
    executors.emplace_back(loop.context.get_executor());
  }
  return tcp_round_trips(executors, 64);
}

figures http_on_one_pool() {
  asio_pool pool(setup{});
  return http_under_wrk(pool.executor());
}

figures http_on_two_pools() {
  asio_pool blocking({.workers = blocking_connections()});
  asio_pool io(setup{});
  return http_under_wrk(io.executor(),
                        [&] { return asio::co_spawn(blocking.pool, block_here(), asio::use_awaitable); });
}

}  // namespace

void add_asio() {
  add_throughput_rows<posting<asio_pool>>("asio");
  add_latency_rows<posting<asio_pool>>("asio");
  add_future_rows<asio_pool>("asio");
  add_await_rows<asio_pool>("asio");
  add_bridged_rows<posting<asio_pool>>("asio.post");
  add("chains", "asio.defer", chains<deferring<asio_pool>>);
  add_basic_rows<posting_erased<asio_pool>>("asio.any_io_executor");
  add_strand_rows<posting_to_strand<asio_pool>>("asio");
  add_io_rows<asio_pool>("asio");
  add("tcp:event_loops", "asio", tcp_on_loops);
  add("http", "asio", http_on_one_pool, length::medium);
  add("http", "asio.two_pools", http_on_two_pools, length::medium);
}

}  // namespace bench
