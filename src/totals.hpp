// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <cstddef>
#include <cstdint>

namespace tidepool::detail {

/// The figures that no live worker holds.
struct totals {
  std::uint64_t admitted = 0;  // submissions that the queue's fast way in did not count
  std::uint64_t completed = 0, failed = 0, handled = 0;
  std::uint64_t rejected = 0, discarded = 0, expired = 0, cancelled = 0;
  std::uint64_t threads_started = 0, threads_reaped = 0;
  std::size_t largest_threads = 0;

  [[nodiscard]] std::uint64_t jobs() const noexcept { return completed + failed + handled; }
};

}  // namespace tidepool::detail
