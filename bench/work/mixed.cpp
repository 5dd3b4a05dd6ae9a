// SPDX-License-Identifier: BSL-1.0
// Handlers that depend on each other, or compete with I/O.

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/concurrent_channel.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "work/io.hpp"
#include "work/throughput.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;
using channel = asio::experimental::concurrent_channel<void(boost::system::error_code, int)>;
using strand = asio::strand<any_io_executor>;

void work_until(const std::stop_token& stop, const any_io_executor& executor) {
  if (stop.stop_requested()) return;
  compute(steps_for(20us));
  asio::post(executor, [stop, executor] { work_until(stop, executor); });
}

asio::awaitable<void> send(channel& to, int count) {
  for (int i = 0; i < count; ++i) co_await to.async_send({}, i, asio::use_awaitable);
  tick();
}

asio::awaitable<void> receive(channel& from, int count) {
  for (int i = 0; i < count; ++i) co_await from.async_receive(asio::use_awaitable);
  tick();
}

void hop(const std::vector<strand>& strands, int left) {
  if (left == 0) return tick();
  const auto next = static_cast<std::size_t>(scattered(static_cast<int>(strands.size())));
  asio::post(strands[next], [&strands, left] { hop(strands, left - 1); });
}

}  // namespace

figures tcp_beside_work(const any_io_executor& executor) {
  std::stop_source done;
  for (int i = 0; i < 2 * cpus(); ++i) work_until(done.get_token(), executor);
  figures measured = tcp_round_trips({executor}, 64);
  done.request_stop();
  return measured;
}

figures pass_through_channel(const any_io_executor& executor) {
  constexpr int count = 10'000;
  channel numbers(executor, 16);
  const auto start = [&] {
    asio::co_spawn(executor, send(numbers, count), asio::detached);
    asio::co_spawn(executor, receive(numbers, count), asio::detached);
  };
  return per_task(time_rounds([&] { complete(2, start); }), count);
}

figures hop_between_strands(const any_io_executor& executor) {
  constexpr std::int64_t chains = 64;
  constexpr int hops = 500;
  std::vector<strand> strands;
  strands.reserve(1000);
  while (strands.size() < 1000) strands.emplace_back(executor);
  const auto start = [&] {
    for (int i = 0; i < chains; ++i) hop(strands, hops);
  };
  return per_task(time_rounds([&] { complete(chains, start); }), chains * hops);
}

}  // namespace bench
