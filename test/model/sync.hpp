// SPDX-License-Identifier: BSL-1.0
// Takes the place of tidepool/detail/sync.hpp: each operation is a step of the controlled scheduler.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "scheduler.hpp"

namespace model {

/// Fails the run if its object is used after its end.
class life_sign {
 public:
  constexpr life_sign() noexcept = default;
  life_sign(const life_sign&) = delete;
  life_sign& operator=(const life_sign&) = delete;
  ~life_sign() { mark_ = 0; }

  void verify() const noexcept {
    if (mark_ != alive) fail("an atomic or a mutex was used after its destruction");
  }

 private:
  static constexpr std::uint32_t alive = 0x600DF00D;
  volatile std::uint32_t mark_ = alive;
};

/// Sequentially consistent, whatever order is asked for.
template <class T>
class atomic {
  using order = std::memory_order;

 public:
  constexpr atomic(T value = T()) noexcept : value_(value) {}
  ~atomic() { note(this, use::write); }

  T load(order /*order*/ = {}) const noexcept {
    step(this, use::read);
    sign_.verify();
    return value_;
  }

  void store(T value, order /*order*/ = {}) noexcept { exchange(value); }
  T exchange(T value, order /*order*/ = {}) noexcept { return set(begin_write(), value); }
  T fetch_add(T amount, order /*order*/ = {}) noexcept { return set(begin_write(), amount, std::plus<T>()); }
  T fetch_sub(T amount, order /*order*/ = {}) noexcept { return set(begin_write(), amount, std::minus<T>()); }
  T fetch_or(T bits, order /*order*/ = {}) noexcept { return set(begin_write(), bits, std::bit_or<T>()); }
  T fetch_and(T bits, order /*order*/ = {}) noexcept { return set(begin_write(), bits, std::bit_and<T>()); }
  T fetch_xor(T bits, order /*order*/ = {}) noexcept { return set(begin_write(), bits, std::bit_xor<T>()); }

  bool compare_exchange_strong(T& expected, T desired, order /*success*/ = {},
                               order /*failure*/ = {}) noexcept {
    const T seen = begin_write();
    if (std::exchange(expected, seen) != seen) return false;
    set(seen, desired);
    return true;
  }

 private:
  // It only counts as a write if it changes the value.
  T begin_write() noexcept { return load(); }

  T set(T old, T value) noexcept {
    if (value != old) note(this, use::write);
    value_ = value;
    return old;
  }

  template <class Combine>
  T set(T old, T operand, Combine combine) noexcept {
    return set(old, combine(old, operand));
  }

  T value_;
  life_sign sign_;
};

class mutex {
 public:
  ~mutex() {
    note(&held_, use::write);
    if (held_) fail("a mutex was destroyed while locked");
  }

  void lock() noexcept {
    sign_.verify();
    step_when_free(held_);
    sign_.verify();
    held_ = true;
  }

  void unlock() noexcept {
    sign_.verify();
    note(&held_, use::write);
    held_ = false;
  }

 private:
  bool held_ = false;
  life_sign sign_;
};

/// If not 0, the start of a thread that counts this down to 0 fails.
inline int starts_until_failure = 0;

class thread {
 public:
  thread() noexcept = default;

  template <std::invocable Body>
  explicit thread(Body body) {
    if (starts_until_failure != 0 && --starts_until_failure == 0) throw std::runtime_error("no thread");
    id_ = spawn([held = std::make_shared<Body>(std::move(body))] { (*held)(); });
  }

  thread(thread&& other) noexcept : id_(std::exchange(other.id_, std::nullopt)) {}

  thread& operator=(thread other) noexcept {
    id_.swap(other.id_);
    return *this;
  }

  ~thread() {
    if (id_) fail("a thread was neither joined nor detached");
  }

  [[nodiscard]] bool joinable() const noexcept { return id_.has_value(); }
  void detach() { id_.reset(); }

  void join() {
    model::join(id_.value());
    id_.reset();
  }

 private:
  std::optional<std::size_t> id_;
};

}  // namespace model

namespace tidepool::detail {

using model::atomic;
using model::mutex;
using model::now;
using model::thread;

inline void park(const atomic<std::uint32_t>& word, std::uint32_t expected,
                 model::time_point deadline) noexcept {
  if (word.load() == expected) model::block_on(&word, deadline);
}

inline void unpark(const void* word) noexcept { model::wake(word); }

/// The first attempt only marks where a round of the caller's loop begins.
inline void back_off(unsigned attempt) noexcept { model::end_round(attempt != 0); }

// A spin is one look: further ones would only repeat it.
inline constexpr int looks_between_clock_reads = 1;
inline void stand_aside(std::chrono::nanoseconds /*moment*/) noexcept {}
inline void give_way() noexcept {}
inline void relax() noexcept { model::pass_time(std::chrono::microseconds(25)); }

}  // namespace tidepool::detail
