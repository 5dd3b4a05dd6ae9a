// SPDX-License-Identifier: BSL-1.0
// Asio's I/O objects, Beast and TLS on the pool's workers.
#include "support/gate.hpp"
#include "support/journal.hpp"
#include "support/outcome.hpp"
#include "support/sockets.hpp"

#include <tidepool.hpp>

#include <boost/asio.hpp>
#include <boost/asio/experimental/concurrent_channel.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/test/unit_test.hpp>

#include <openssl/evp.h>
#include <openssl/x509.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <utility>

BOOST_AUTO_TEST_SUITE(io_tests)

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::use_awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using tidepool::thread_pool;
using namespace std::chrono_literals;

/// A completion handler that notes its outcome, and says so if it is not on a worker of `pool`.
struct witness {
  void operator()(const auto& error, const auto&... /*results*/) const {
    log.note(support::outcome(error) + (pool.get_executor().running_in_this_thread() ? "" : "-elsewhere"));
  }

  thread_pool& pool;
  support::journal log{};
};

struct two_workers {
  thread_pool pool{2};
  witness seen{pool};
  char byte = 0;
};

BOOST_FIXTURE_TEST_CASE(tcp_completes_on_workers, two_workers) {
  tcp::acceptor acceptor(pool, support::any_loopback_port());
  tcp::socket server(pool);
  tcp::socket client(pool);
  acceptor.async_accept(server, seen);
  client.async_connect(acceptor.local_endpoint(), seen);
  BOOST_TEST_REQUIRE(seen.log.await(2) == "ok ok");
  server.async_read_some(asio::buffer(&byte, 1), seen);
  client.async_write_some(asio::buffer("x", 1), seen);
  BOOST_TEST_REQUIRE(seen.log.await(4) == "ok ok ok ok");
  BOOST_TEST(byte == 'x');
  server.async_read_some(asio::buffer(&byte, 1), seen);
  server.close();
  BOOST_TEST(seen.log.await(5) == "ok ok ok ok cancelled");
}

BOOST_FIXTURE_TEST_CASE(udp_completes_on_workers, two_workers) {
  asio::ip::udp::socket socket(pool, {asio::ip::address_v4::loopback(), 0});
  socket.async_receive(asio::buffer(&byte, 1), seen);
  socket.send_to(asio::buffer("u", 1), socket.local_endpoint());
  BOOST_TEST_REQUIRE(seen.log.await() == "ok");
  BOOST_TEST(byte == 'u');
}

BOOST_FIXTURE_TEST_CASE(an_earlier_timer_overtakes_the_one_that_is_waited_for, two_workers) {
  asio::steady_timer late(pool, 1h);
  late.async_wait(seen);
  asio::post(pool, asio::use_future).get();
  asio::system_timer soon(pool, 1ms);
  soon.async_wait(seen);
  BOOST_TEST(seen.log.await() == "ok");
  late.cancel();
  BOOST_TEST(seen.log.await(2) == "ok cancelled");
}

BOOST_FIXTURE_TEST_CASE(join_waits_for_a_resolver, two_workers) {
  tcp::resolver resolver(pool);
  tcp::endpoint found;
  resolver.async_resolve("127.0.0.1", "80", tcp::resolver::numeric_host | tcp::resolver::numeric_service,
                         [&](error_code error, const tcp::resolver::results_type& results) {
                           if (!error) found = *results.begin();
                           seen(error);
                         });
  pool.join();
  BOOST_TEST(seen.log.text() == "ok");
  BOOST_TEST(found == tcp::endpoint(asio::ip::address_v4::loopback(), 80));
}

BOOST_FIXTURE_TEST_CASE(a_signal_handler_shuts_its_own_pool_down, two_workers) {
  asio::signal_set signals(pool, SIGTERM);
  signals.async_wait([&](error_code error, int /*signal*/) {
    seen(error);
    pool.shutdown(1h);
  });
  BOOST_TEST_REQUIRE(std::raise(SIGTERM) == 0);
  BOOST_TEST(pool.await_termination(support::patience));
  BOOST_TEST(seen.log.text() == "ok");
}

using channel = asio::experimental::concurrent_channel<void(error_code, int)>;

asio::awaitable<void> produce(channel& numbers) {
  for (int i = 1; i <= 200; ++i) co_await numbers.async_send(error_code(), i, use_awaitable);
}

asio::awaitable<void> consume(channel& numbers, int& sum) {
  for (int i = 1; i <= 200; ++i) sum += co_await numbers.async_receive(use_awaitable);
}

BOOST_FIXTURE_TEST_CASE(a_channel_links_two_coroutines, two_workers) {
  channel numbers(pool, 2);
  int sum = 0;
  asio::co_spawn(pool, produce(numbers), seen);
  asio::co_spawn(pool, consume(numbers, sum), seen);
  pool.join();
  BOOST_TEST(seen.log.text() == "ok ok");
  BOOST_TEST(sum == 200 * 201 / 2);
}

BOOST_FIXTURE_TEST_CASE(a_beast_stream_reads_a_request_and_times_out, two_workers) {
  const auto strand = asio::make_strand(pool);
  support::connection link(strand);
  beast::tcp_stream stream(std::move(link.server));
  beast::flat_buffer buffer;
  beast::http::request_parser<beast::http::string_body> first;
  beast::http::request_parser<beast::http::string_body> second;
  const auto read = [&](auto& parser, std::chrono::milliseconds limit) {
    asio::post(strand, [&, limit] {
      stream.expires_after(limit);
      beast::http::async_read(stream, buffer, parser, seen);
    });
  };

  read(first, 1h);
  asio::write(link.client, asio::buffer(std::string("PUT /a HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi")));
  BOOST_TEST_REQUIRE(seen.log.await() == "ok");
  BOOST_TEST(first.get().body() == "hi");
  read(second, 1ms);
  pool.join();
  BOOST_TEST(seen.log.text() == "ok " + error_code(beast::error::timeout).message());
}

/// A context with a new, self-signed certificate, which is also the only one that it trusts.
asio::ssl::context self_trusting_context() {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> owned(X509_new(), X509_free);
  X509* const certificate = owned.get();
  const unsigned char name[] = "test";
  asio::ssl::context context(asio::ssl::context::tlsv13);
  SSL_CTX* const native = context.native_handle();
  const bool made = key && owned && X509_gmtime_adj(X509_getm_notBefore(certificate), -3600) &&
                    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600) &&
                    X509_NAME_add_entry_by_txt(const_cast<X509_NAME*>(X509_get_subject_name(certificate)),
                                               "CN", MBSTRING_ASC, name, -1, -1, 0) &&
                    X509_set_issuer_name(certificate, X509_get_subject_name(certificate)) &&
                    X509_set_pubkey(certificate, key.get()) && X509_sign(certificate, key.get(), nullptr) &&
                    SSL_CTX_use_certificate(native, certificate) &&
                    SSL_CTX_use_PrivateKey(native, key.get()) &&
                    X509_STORE_add_cert(SSL_CTX_get_cert_store(native), certificate);
  BOOST_TEST_REQUIRE(made);
  context.set_verify_mode(asio::ssl::verify_peer);
  return context;
}

asio::awaitable<void> swap_secrets(asio::ssl::stream<tcp::socket> stream,
                                   asio::ssl::stream_base::handshake_type role, std::string& secret) {
  co_await stream.async_handshake(role, use_awaitable);
  co_await asio::async_write(stream, asio::buffer(secret), use_awaitable);
  co_await asio::async_read(stream, asio::buffer(secret), use_awaitable);
  co_await stream.async_shutdown(use_awaitable);
}

BOOST_FIXTURE_TEST_CASE(tls_streams_shake_hands_and_talk, two_workers) {
  asio::ssl::context context = self_trusting_context();
  support::connection link(pool.get_executor());
  std::string servers = "pong";
  std::string clients = "ping";
  asio::co_spawn(
      pool, swap_secrets({std::move(link.server), context}, asio::ssl::stream_base::server, servers), seen);
  asio::co_spawn(
      pool, swap_secrets({std::move(link.client), context}, asio::ssl::stream_base::client, clients), seen);
  pool.join();
  BOOST_TEST(seen.log.text() == "ok ok");
  BOOST_TEST(servers + clients == "pingpong");
}

asio::awaitable<void> bounce(tcp::socket& socket, std::atomic<int>& bounces) {
  char byte = 0;
  for (int i = 0; i < 50; ++i) {
    co_await socket.async_write_some(asio::buffer(&byte, 1), use_awaitable);
    co_await socket.async_read_some(asio::buffer(&byte, 1), use_awaitable);
    ++bounces;
  }
}

BOOST_AUTO_TEST_CASE(no_completion_is_lost_while_threads_come_and_go) {
  thread_pool pool(
      {.core_threads = 0, .max_threads = 4, .keep_alive = 50us, .growth = tidepool::growth::threads_first});
  const witness seen{pool};
  std::atomic<int> bounces = 0;
  std::deque<support::connection> links;
  for (int i = 0; i < 8; ++i) {
    support::connection& link = links.emplace_back(pool.get_executor());
    asio::co_spawn(pool, bounce(link.client, bounces), seen);
    asio::co_spawn(pool, bounce(link.server, bounces), seen);
  }
  pool.join();
  BOOST_TEST(bounces == 16 * 50);
}

BOOST_AUTO_TEST_CASE(with_no_core_threads_a_completion_starts_one) {
  thread_pool pool({.core_threads = 0, .max_threads = 1, .keep_alive = 1ms});
  const witness seen{pool};
  support::connection link(pool.get_executor());
  char byte = 0;
  for (std::size_t round = 1; round <= 3; ++round) {
    link.server.async_read_some(asio::buffer(&byte, 1), seen);
    BOOST_TEST(support::eventually([&] { return pool.stats().threads == 0; }));
    link.client.write_some(asio::buffer("x", 1));
    BOOST_TEST_REQUIRE(seen.log.await(round).starts_with("ok"));
  }
  BOOST_TEST(seen.log.text() == "ok ok ok");
}

BOOST_AUTO_TEST_CASE(while_every_worker_is_busy_a_completion_starts_another) {
  thread_pool pool({.core_threads = 2, .max_threads = 3, .growth = tidepool::growth::threads_first});
  const witness seen{pool};
  asio::steady_timer timer(pool, 1ms);
  const support::gate gate;
  gate.occupy(pool, 2);
  timer.async_wait(seen);
  BOOST_TEST(seen.log.await() == "ok");
}

BOOST_AUTO_TEST_CASE(at_the_most_threads_a_completion_is_queued_as_a_handler) {
  thread_pool pool({.core_threads = 1, .queue_capacity = 0});
  const witness seen{pool};
  asio::steady_timer timer(pool, 1ms);
  const support::gate gate;
  gate.occupy(pool);
  timer.async_wait(seen);
  BOOST_TEST(support::eventually([&] { return pool.stats().queued_handlers == 1; }));
  BOOST_TEST(seen.log.text() == "");
  gate.open();
  BOOST_TEST(seen.log.await() == "ok");
}

BOOST_AUTO_TEST_CASE(a_schedule_that_is_always_overdue_holds_up_no_completion) {
  thread_pool pool(1);
  support::connection link(pool.get_executor());
  // Its events make no handler.
  support::connection unread(pool.get_executor());
  std::atomic<int> received = 0;
  char byte = 0;
  constexpr int rounds = 100;
  constexpr int bytes = 3;
  const std::function<void()> receive = [&] {
    link.server.async_read_some(asio::buffer(&byte, 1), [&](error_code failure, std::size_t) {
      if (!failure && ++received != rounds * bytes) receive();
    });
  };
  receive();
  auto schedule = tidepool::schedule_at_fixed_rate(pool, 0ms, 1ns, [] {
    for (const auto end = std::chrono::steady_clock::now() + 20us; std::chrono::steady_clock::now() < end;) {
    }
  });
  link.client.set_option(tcp::no_delay(true));
  unread.client.set_option(tcp::no_delay(true));
  for (int round = 1; round <= rounds; ++round) {
    for (int sent = 0; sent < bytes; ++sent) {
      link.client.write_some(asio::buffer("x", 1));
      unread.client.write_some(asio::buffer("x", 1));
    }
    BOOST_TEST_REQUIRE(support::eventually([&] { return received == round * bytes; }));
  }
  schedule.cancel();
  pool.join();
}

BOOST_FIXTURE_TEST_CASE(a_completion_that_blocks_holds_up_no_other, two_workers) {
  asio::steady_timer first(pool, 1ms);
  asio::steady_timer second(pool, first.expiry());
  asio::steady_timer later(pool);
  const support::gate gate;
  first.async_wait([wait = gate.task()](error_code) { wait(); });
  second.async_wait(seen);
  BOOST_TEST(gate.reached_by(1));
  later.expires_after(1ms);
  later.async_wait(seen);
  BOOST_TEST(seen.log.await(2) == "ok ok");
}

void spin_until(thread_pool& pool, const std::atomic<bool>& done) {
  if (!done) asio::post(pool, [&] { spin_until(pool, done); });
}

BOOST_AUTO_TEST_CASE(an_endless_chain_of_handlers_does_not_starve_io) {
  std::atomic<bool> fired = false;
  thread_pool pool(1);
  asio::steady_timer timer(pool, 2ms);
  spin_until(pool, fired);
  timer.async_wait([&](error_code) { fired = true; });
  BOOST_TEST(support::eventually([&] { return fired.load(); }));
  fired = true;
}

BOOST_AUTO_TEST_CASE(frequent_io_and_an_endless_chain_of_tasks_both_go_on) {
  std::atomic<int> waits_left = 2000;
  std::atomic<int> tasks_run = 0;
  thread_pool pool(1);
  asio::steady_timer timer(pool);
  const std::function<void()> link = [&] {
    ++tasks_run;
    if (waits_left != 0) pool.execute(link);
  };
  const std::function<void(error_code)> wait_again = [&](error_code) {
    if (--waits_left != 0) timer.async_wait(wait_again);
  };
  pool.execute([&] { link(), timer.async_wait(wait_again); });
  pool.join();
  BOOST_TEST(waits_left == 0);
  BOOST_TEST(tasks_run >= 1000);
}

BOOST_AUTO_TEST_CASE(frequent_io_and_overdue_schedules_leave_queued_tasks_their_turns) {
  constexpr int tasks = 200;
  int tasks_run = 0;
  int waits = 0;
  thread_pool pool(1);
  asio::steady_timer timer(pool);
  const std::function<void(error_code)> wait_again = [&](error_code) {
    if (++waits < 1000 || tasks_run < tasks) timer.async_wait(wait_again);
  };
  const std::function<void()> link = [&] {
    if (waits < 1000 || ++tasks_run < tasks) pool.execute(link);
  };
  auto overdue = tidepool::schedule_at_fixed_rate(pool, 0ns, 1ns, [] {});
  pool.submit([&] { link(), timer.async_wait(wait_again); }).get();
  BOOST_TEST(support::eventually([&] { return pool.submit([&] { return tasks_run; }).get() == tasks; }));
  overdue.cancel();
  pool.join();
}

BOOST_AUTO_TEST_CASE(poll_runs_completions_on_a_pool_without_threads) {
  thread_pool pool(0);
  const witness seen{pool};
  asio::steady_timer timer(pool, 1ms);
  timer.async_wait(seen);
  BOOST_TEST(support::eventually([&] { return pool.poll() == 1; }));
  BOOST_TEST(seen.log.text() == "ok");
}

BOOST_AUTO_TEST_CASE(shutdown_waits_for_io_and_a_throwing_completion_reaches_on_error) {
  const support::journal errors;
  thread_pool pool({.core_threads = 1, .on_error = errors});
  support::connection link(pool.get_executor());
  link.server.async_wait(tcp::socket::wait_read, [](error_code) { support::boom(); });
  pool.shutdown();
  BOOST_TEST(!pool.await_termination(5ms));
  link.client.close();
  BOOST_TEST(pool.await_termination(support::patience));
  BOOST_TEST(errors.text() == "boom");
}

asio::awaitable<void> read_for_ever(std::shared_ptr<void> /*held*/, support::latch& suspending) {
  support::connection link(co_await asio::this_coro::executor);
  suspending.count_down();
  co_await link.server.async_wait(tcp::socket::wait_read, use_awaitable);
}

BOOST_AUTO_TEST_CASE(destruction_frees_sockets_timers_coroutines_and_strand_work) {
  for (const bool stop_first : {false, true}) {
    const auto held = std::make_shared<int>();
    const support::journal ran;
    std::atomic<int> threads = 0;
    support::latch suspending(2);
    {
      thread_pool pool(
          {.core_threads = 2, .on_thread_start = [&] { ++threads; }, .on_thread_stop = [&] { --threads; }});
      const auto strand = asio::make_strand(pool);
      asio::co_spawn(pool, read_for_ever(held, suspending), ran);
      asio::co_spawn(strand, read_for_ever(held, suspending), ran);
      suspending.wait();

      auto timer = std::make_shared<asio::steady_timer>(strand, 1h);
      timer->async_wait([timer, held, ran](error_code error) { ran(error); });
      auto link = std::make_shared<support::connection>(pool.get_executor());
      link->server.async_wait(tcp::socket::wait_read, [link, held, ran](error_code error) { ran(error); });
      if (stop_first) pool.stop();
      for (int i = 0; i < 100; ++i) asio::post(strand, [held, guard = asio::make_work_guard(pool)] {});
    }
    BOOST_TEST(held.use_count() == 1);
    BOOST_TEST(ran.text() == "");
    BOOST_TEST(threads == 0);
  }
}

BOOST_AUTO_TEST_SUITE_END()
