// SPDX-License-Identifier: BSL-1.0
// Tells a producer whether the job that it has just queued needs the engine's attention.
#pragma once

#include <cstdint>
#include <memory>

#include "sharing.hpp"

namespace tidepool::detail {

/// One word: how many workers are searching the queues, and whether ringing would be answered, by waking or
/// starting a worker. A producer rings only if nobody searches and it would be answered.
///
/// No wake-up is lost, because a producer reads the word while it holds the queue's lock, and whoever
/// changes the word towards "ring" counts the queues under those locks afterwards.
class alignas(apart) doorbell {
 public:
  explicit doorbell(std::enable_shared_from_this<engine>& pool) noexcept : pool_(pool) {}

  /// Sets `ring` if the bell must be rung. The job may destroy the pool as soon as the queue's lock is
  /// released, so the ringer gets its own hold on the engine.
  BOOST_FORCEINLINE void check(std::shared_ptr<engine>& ring) const noexcept {
    if (word_.load() == answerable) [[unlikely]]
      hold(ring);
  }

  BOOST_NOINLINE void hold(std::shared_ptr<engine>& ring) const noexcept { ring = pool_.shared_from_this(); }

  [[nodiscard]] std::uint32_t searchers() const noexcept { return word_.load() / searcher; }

  [[nodiscard]] bool wants_ring() const noexcept { return word_.load() == answerable; }

  void add_searcher() noexcept { word_.fetch_add(searcher); }

  /// True if that was the last.
  bool remove_searcher() noexcept { return word_.fetch_sub(searcher) / searcher == 1; }

  /// Only under the engine's mutex.
  void set_answerable(bool on) noexcept {
    if (std::exchange(is_answerable_, on) != on) word_.fetch_xor(answerable);
  }

 private:
  static constexpr std::uint32_t answerable = 1;
  static constexpr std::uint32_t searcher = 2;

  atomic<std::uint32_t> word_{0};
  bool is_answerable_ = false;
  std::enable_shared_from_this<engine>& pool_;
};

}  // namespace tidepool::detail
