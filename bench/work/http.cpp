// SPDX-License-Identifier: BSL-1.0
// A Beast server on loopback under two runs of wrk: one sends quick requests, the other blocking ones.

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <cstdio>
#include <sstream>

#include "work/io.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;

// Ends with an exception when the client closes the connection.
asio::awaitable<void> serve(tcp::socket socket, blocker slow) {
  socket.set_option(tcp::no_delay(true));
  boost::beast::flat_buffer buffer;
  for (;;) {
    http::request<http::empty_body> request;
    co_await http::async_read(socket, buffer, request, asio::use_awaitable);
    if (request.target() == "/slow") co_await slow();
    http::response<http::string_body> response(http::status::ok, request.version(), "ok\n");
    response.prepare_payload();
    co_await http::async_write(socket, response, asio::use_awaitable);
  }
}

asio::awaitable<void> accept(tcp::acceptor acceptor, blocker slow, std::shared_ptr<std::atomic<int>> opened) {
  for (;;) {
    tcp::socket socket = co_await acceptor.async_accept(asio::use_awaitable);
    ++*opened;
    asio::co_spawn(acceptor.get_executor(), serve(std::move(socket), slow),
                   [](const std::exception_ptr&) { tick(); });
  }
}

std::string run_wrk(int connections, const std::string& url) {
  const auto command = "wrk --latency -t1 -d1s -c" + std::to_string(connections) + " " + url;
  FILE* output = popen(command.c_str(), "r");
  require(output != nullptr, "cannot start wrk");
  std::string text(4096, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), output));
  require(pclose(output) == 0, "wrk failed or is not installed");
  return text;
}

// Reads a line such as "     99%    1.25ms".
double p99_milliseconds(const std::string& report) {
  const auto at = report.find(" 99%");
  require(at != std::string::npos, "wrk printed no 99th percentile");
  std::istringstream line(report.substr(at + 4));
  double value = 0;
  std::string unit;
  line >> value >> unit;
  require(value > 0, "wrk got no answer");
  return value * figures{{"us", 1e-3}, {"ms", 1}, {"s", 1e3}}.at(unit);
}

}  // namespace

asio::awaitable<void> block_here() { co_return block(); }

figures http_under_wrk(const any_io_executor& io, const blocker& slow) {
  tcp::acceptor acceptor(io, {asio::ip::address_v4::loopback(), 0});
  const auto url = "http://127.0.0.1:" + std::to_string(acceptor.local_endpoint().port());
  const auto opened = std::make_shared<std::atomic<int>>(0);
  asio::co_spawn(io, accept(std::move(acceptor), slow, opened), asio::detached);
  auto slow_client = std::async(std::launch::async, run_wrk, blocking_connections(), url + "/slow");
  const auto report = run_wrk(16, url + "/quick");
  slow_client.get();
  await_ticks(*opened);
  return {{"p99 ms", p99_milliseconds(report)}};
}

}  // namespace bench
