// SPDX-License-Identifier: BSL-1.0
// How threads wait for moments.
#include <tidepool/detail/sync.hpp>

#include <algorithm>

#ifndef TIDEPOOL_SYNC_HEADER

namespace tidepool::detail {

void relax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ __volatile__("isb");
#endif
}

void stand_aside(std::chrono::nanoseconds moment) noexcept {
  for (const time_point until = now() + moment; now() < until;) relax();
}

void give_way() noexcept {
  // Linux keeps a thread that is owed time running through a yield or two. One that returns at once was such.
  constexpr int attempts = 4;
  constexpr std::chrono::microseconds at_once(5);
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const time_point start = now();
    std::this_thread::yield();
    if (now() - start > at_once) return;
  }
}

void mutex::lock() noexcept {
  constexpr unsigned attempts = 5;
  for (unsigned attempt = 0; attempt < attempts; back_off(attempt++)) {
    if (mutex_.try_lock()) return;
  }
  mutex_.lock();
}

void back_off(unsigned attempt) noexcept {
  constexpr unsigned spins = 6;
  constexpr unsigned yields = 8;
  if (attempt < spins) {
    for (unsigned round = 0; round < 8U << attempt; ++round) relax();
  } else if (attempt < spins + yields) {
    std::this_thread::yield();
  } else {
    // Yielding does not let a thread of lower priority run.
    std::this_thread::sleep_for(std::chrono::microseconds(std::min(attempt * 2, 1000U)));
  }
}

}  // namespace tidepool::detail

#endif
