// SPDX-License-Identifier: BSL-1.0
// The count of tracked executors: work guards, coroutines and pending I/O.
#pragma once

#include <cstdint>

#include "sharing.hpp"

namespace tidepool::detail {

/// Workers count on their own and add their sum when they go idle, so the count is only exact, and only used,
/// while none is awake. The same word has two flags, which only change under the engine's mutex.
class alignas(apart) outstanding_work {
 public:
  /// I/O may be pending, so the reactor needs watching. It stays set between one operation and the next.
  [[nodiscard]] bool armed() const noexcept { return (word_.load() & armed_flag) != 0; }
  void arm() noexcept { word_.fetch_or(armed_flag); }

  void disarm_if_none() noexcept {
    std::int64_t word = word_.load();
    if ((word & ~awaited_flag) == armed_flag) word_.compare_exchange_strong(word, word & ~armed_flag);
  }

  /// From now on, the pool ends when the count does.
  void await() noexcept { word_.fetch_or(awaited_flag); }

  [[nodiscard]] bool none() const noexcept { return (word_.load() & ~(unit - 1)) == 0; }
  /// Rises as threads outside the pool start operations.
  [[nodiscard]] std::uint64_t level() const noexcept {
    return static_cast<std::uint64_t>(word_.load() / unit);
  }

  void add(std::int64_t count) noexcept { word_.fetch_add(count * unit); }

  /// Takes one off, unless that could end the pool: the caller must then do it under the engine's mutex.
  bool try_finish() noexcept {
    std::int64_t word = word_.load();
    while ((word & ~armed_flag) != unit + awaited_flag) {
      if (word_.compare_exchange_strong(word, word - unit)) return true;
    }
    return false;
  }

 private:
  static constexpr std::int64_t armed_flag = 1;
  static constexpr std::int64_t awaited_flag = 2;
  static constexpr std::int64_t unit = 4;

  atomic<std::int64_t> word_{0};
};

}  // namespace tidepool::detail
