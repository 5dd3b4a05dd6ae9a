// SPDX-License-Identifier: BSL-1.0
// Locks for steps of a few instructions, and the size that keeps threads' data apart.
#pragma once

#include <tidepool/detail/sync.hpp>

#include <atomic>
#include <cstddef>

namespace tidepool::detail {

/// Two cache lines, as processors fetch them in pairs.
inline constexpr std::size_t apart = 128;

inline constexpr auto relaxed = std::memory_order_relaxed;

/// A loser backs off instead of queueing, so under contention one thread takes many turns with a warm cache.
/// Unlocking is one store: the lock may be destroyed by whoever takes it next.
class spin_lock {
 public:
  BOOST_FORCEINLINE void lock() noexcept {
    if (!try_lock_at_once()) wait();
  }

  // Acquire: pairs with the release in unlock().
  BOOST_FORCEINLINE bool try_lock_at_once() noexcept {
    return !held_.exchange(true, std::memory_order_acquire);
  }

  bool try_lock() noexcept {
    // Relaxed: a hint that spares the line a write.
    return !held_.load(relaxed) && try_lock_at_once();
  }

  // Release: pairs with the acquire in try_lock_at_once().
  BOOST_FORCEINLINE void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  BOOST_NOINLINE void wait() noexcept {
    unsigned attempt = 0;
    do back_off(attempt++);
    while (!try_lock());
  }

  atomic<bool> held_{false};
};

/// A `std::lock_guard` that is always inlined, which GCC's limits deny that one in a unit as large as this
/// library.
class spin_guard {
 public:
  BOOST_FORCEINLINE explicit spin_guard(spin_lock& held) noexcept : held_(held) { held.lock(); }
  BOOST_FORCEINLINE ~spin_guard() { held_.unlock(); }

  spin_guard(const spin_guard&) = delete;
  spin_guard& operator=(const spin_guard&) = delete;

 private:
  spin_lock& held_;
};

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
