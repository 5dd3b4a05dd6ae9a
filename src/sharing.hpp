// SPDX-License-Identifier: BSL-1.0
// How threads share data without the engine's mutex, and the size that keeps theirs apart.
#pragma once

#include <tidepool/detail/spin_lock.hpp>
#include <tidepool/detail/sync.hpp>

#include <atomic>
#include <cstddef>

namespace tidepool::detail {

/// Two cache lines, as processors fetch them in pairs.
inline constexpr std::size_t apart = 128;

/// Looks until `found()` or the deadline, without sleeping. False at the deadline.
template <class Found>
bool spin_until(time_point deadline, Found found) noexcept {
  do {
    for (int look = 0; look < looks_between_clock_reads; ++look) {
      relax();
      if (found()) return true;
    }
  } while (now() < deadline);
  return false;
}

/// A number with one writer at a time that any thread may read.
template <class T>
class gauge {
 public:
  gauge() = default;
  explicit gauge(T first) noexcept : value_(first) {}

  // Acquire: pairs with the release in set(), so a reader sees what the writer did before.
  [[nodiscard]] BOOST_FORCEINLINE T get() const noexcept { return value_.load(std::memory_order_acquire); }

  // Release: pairs with the acquire in get().
  BOOST_FORCEINLINE void set(T value) noexcept { value_.store(value, std::memory_order_release); }

  // Relaxed: the writer reads its own value, or that of the last holder of its lock.
  BOOST_FORCEINLINE void add(T amount = 1) noexcept { set(value_.load(relaxed) + amount); }
  BOOST_FORCEINLINE void subtract(T amount = 1) noexcept { set(value_.load(relaxed) - amount); }

  /// Leaves the readers' cache line alone if nothing changes.
  BOOST_FORCEINLINE void update(T value) noexcept {
    if (get() != value) set(value);
  }

 private:
  atomic<T> value_{};
};

}  // namespace tidepool::detail
