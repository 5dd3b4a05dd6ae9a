// SPDX-License-Identifier: BSL-1.0
// Every way in which the engine's threads meet. A build that defines TIDEPOOL_SYNC_HEADER supplies these
// names itself, which lets a controlled scheduler run the real code.
#pragma once

#include <tidepool/detail/config.hpp>
#include <tidepool/detail/time.hpp>

#ifdef TIDEPOOL_SYNC_HEADER
#include TIDEPOOL_SYNC_HEADER
#else

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

namespace tidepool::detail {

template <class T>
using atomic = std::atomic<T>;

using thread = std::thread;

/// Tries for a moment before it sleeps: the engine mostly holds it for less time than a sleep takes.
class mutex {
 public:
  TIDEPOOL_DECL void lock() noexcept;
  void unlock() noexcept { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

inline time_point now() noexcept { return clock::now(); }

/// Sleeps while `word` holds `expected`, until `deadline` at most. May return for no reason.
TIDEPOOL_DECL void park(const atomic<std::uint32_t>& word, std::uint32_t expected,
                        time_point deadline) noexcept;

/// Wakes whoever is parked on `word`. It is only an address: the word may be gone already.
TIDEPOOL_DECL void unpark(const void* word) noexcept;

/// Gives way to a thread that is about to finish a short step: for longer, the higher `attempt` is.
TIDEPOOL_DECL void back_off(unsigned attempt) noexcept;

/// Lets a thread that waits for this CPU have it.
TIDEPOOL_DECL void give_way() noexcept;

/// A pause between two looks at something that may take any time.
TIDEPOOL_DECL void relax() noexcept;

/// Leaves contended cache lines to the other threads for a moment.
TIDEPOOL_DECL void stand_aside(std::chrono::nanoseconds moment) noexcept;

/// How many such looks a spinning thread takes for each reading of the clock.
inline constexpr int looks_between_clock_reads = 8;

}  // namespace tidepool::detail

#endif
