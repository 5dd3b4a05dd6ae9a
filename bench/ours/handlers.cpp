// SPDX-License-Identifier: BSL-1.0
// The pool as an Asio executor: handlers, strands, sockets and timers.

#include <tidepool/event_loop_group.hpp>

#include <boost/asio/use_awaitable.hpp>

#include "contenders.hpp"
#include "ours/pools.hpp"
#include "work/asio_adapters.hpp"
#include "work/io.hpp"
#include "work/latency.hpp"
#include "work/throughput.hpp"

namespace bench {
namespace {

figures tcp_on_group() {
  tidepool::event_loop_group loops(static_cast<std::size_t>(cpus()));
  std::vector<any_io_executor> executors;
  for (std::size_t i = 0; i < loops.size(); ++i) executors.emplace_back(loops.at(i).get_executor());
  return tcp_round_trips(executors, 64);
}

figures http_on_growing_pool(bool as_tasks) {
  auto options = fixed_size(cpus());
  options.max_threads = static_cast<std::size_t>(cpus() + blocking_connections());
  options.growth = tidepool::growth::threads_first;
  tidepool::thread_pool pool(options);
  const auto block_in_task = [&] { return pool.async_submit(&block, asio::use_awaitable); };
  return http_under_wrk(pool.get_executor(), as_tasks ? blocker(block_in_task) : block_here);
}

}  // namespace

void add_tidepool_handlers() {
  add_throughput_rows<posting<default_adapter>>("tidepool.post");
  add_latency_rows<posting<default_adapter>>("tidepool.post");
  add_basic_rows<deferring<default_adapter>>("tidepool.defer");
  add_flood<dispatching<default_adapter>>("flood:producers=1", "tidepool.dispatch");
  add_basic_rows<posting_erased<default_adapter>>("tidepool.any_io_executor");
  add_strand_rows<posting_to_strand<default_adapter>>("tidepool");
  add_io_rows<default_adapter>("tidepool");
  add("tcp:event_loops", "tidepool", tcp_on_group);
  add("http", "tidepool", [] { return http_on_growing_pool(false); }, length::medium);
  add("http", "tidepool.async_submit", [] { return http_on_growing_pool(true); }, length::medium);
}

}  // namespace bench
