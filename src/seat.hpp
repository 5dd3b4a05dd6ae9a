// SPDX-License-Identifier: BSL-1.0
// A worker's own part of a work-stealing queue.
#pragma once

#include <tidepool/detail/job.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

#include "sharing.hpp"

namespace tidepool::detail {

/// Its owner takes the newest job and thieves the oldest. A seat lasts as long as its queue, so thieves walk
/// the seats without a lock, and what a worker leaves behind is stolen.
class alignas(apart) seat {
 public:
  /// `in_use` counts the seats that may have jobs, so that nobody walks them while none has.
  seat(seat* before, atomic<std::size_t>& in_use) noexcept : in_use_(in_use), next(before) {}

  /// The owner's, before it pushes.
  BOOST_FORCEINLINE void count_in() noexcept {
    if (counted_) return;
    counted_ = true;
    in_use_.fetch_add(1);
  }

  /// The owner's, under `lock`. False if full.
  BOOST_FORCEINLINE bool push(job& added) noexcept {
    const std::size_t size = size_.get();
    if (size == capacity) return false;

    at(size) = &added;
    size_.set(size + 1);
    offered.add();
    return true;
  }

  BOOST_FORCEINLINE job* take_newest() noexcept {
    if (looks_empty()) return nullptr;
    const spin_guard guard(lock);
    const std::size_t size = size_.get();
    if (size == 0) return nullptr;
    size_.set(size - 1);
    return at(size - 1);
  }

  job* take_oldest() noexcept {
    if (looks_empty()) return nullptr;
    const spin_guard guard(lock);
    if (looks_empty()) return nullptr;
    size_.subtract();
    job* oldest = at(0);
    ++first_;
    return oldest;
  }

  /// Takes the job out if it is among the newest.
  bool take_back(const job& wanted) noexcept {
    constexpr std::size_t reach = 16;
    const spin_guard guard(lock);
    const std::size_t size = size_.get();
    for (std::size_t depth = 1; depth <= size && depth <= reach; ++depth) {
      if (at(size - depth) != &wanted) continue;
      at(size - depth) = at(size - 1);
      size_.set(size - 1);
      return true;
    }
    return false;
  }

  /// The owner's, when it has found no job anywhere.
  void rest() noexcept {
    if (counted_ && looks_empty()) {
      counted_ = false;
      in_use_.fetch_sub(1);
    }
  }

  [[nodiscard]] BOOST_FORCEINLINE bool looks_empty() const noexcept { return size_.get() == 0; }

  [[nodiscard]] std::size_t count() noexcept {
    const spin_guard guard(lock);
    return size_.get();
  }

  /// On one turn in 64 the owner looks elsewhere first, so that no job starves behind its own.
  [[nodiscard]] BOOST_FORCEINLINE bool looks_elsewhere_next() const noexcept { return turn % round == 0; }

  /// Counts a turn, unless it is such a one.
  BOOST_FORCEINLINE bool takes_own_turn() noexcept { return !looks_elsewhere_next() && (++turn, true); }

  static constexpr unsigned round = 64;

  spin_lock lock;
  unsigned turn = 1;         // the owner's
  seat* last_victim = this;  // the owner's
  gauge<std::uint64_t> offered;

 private:
  static constexpr std::size_t capacity = 1024;

  BOOST_FORCEINLINE job*& at(std::size_t position) noexcept { return jobs_[(first_ + position) % capacity]; }

  bool counted_ = false;  // the owner's
  gauge<std::size_t> size_;
  std::size_t first_ = 0;
  atomic<std::size_t>& in_use_;
  std::array<job*, capacity> jobs_{};

 public:
  alignas(apart) seat* const next;
  bool taken = true;  // under the engine's mutex
};

}  // namespace tidepool::detail
