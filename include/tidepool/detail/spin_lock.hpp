// SPDX-License-Identifier: BSL-1.0
// A lock for short steps.
#pragma once

#include <tidepool/detail/sync.hpp>

#include <atomic>

namespace tidepool::detail {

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

}  // namespace tidepool::detail
