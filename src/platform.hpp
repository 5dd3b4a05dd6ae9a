// SPDX-License-Identifier: BSL-1.0
// What is particular to an operating system. platform_linux.cpp and platform_standard.cpp each implement
// this header, and park and unpark of detail/sync.hpp.
#pragma once

#include <tidepool/detail/config.hpp>

#include <cstddef>
#include <memory>
#include <string>

#if defined(__linux__) && !defined(TIDEPOOL_STANDARD_PLATFORM)
#define TIDEPOOL_PLATFORM_LINUX
#endif

namespace tidepool::detail {

/// The longest name that a thread can have, in bytes.
inline constexpr std::size_t thread_name_limit = 15;

void name_this_thread(const std::string& name) noexcept;

/// What a new thread inherits from the one that starts it: the signal mask and the CPU affinity.
class thread_traits {
 public:
  /// Those of the calling thread.
  thread_traits();

  /// Gives them to the calling thread. It keeps its affinity if that differs from the `starter`'s, as a
  /// thread factory has then chosen it.
  void adopt(const thread_traits& starter) const noexcept;

  /// Holds the calling thread to the `index`-th of these CPUs, wrapping around.
  void pin(std::size_t index) const;

 private:
  struct values;
  std::shared_ptr<const values> values_;
};

/// Blocks asynchronous signals on the calling thread, so that a thread started meanwhile gets none before it
/// has its own mask.
class signals_blocked {
 public:
  signals_blocked();
  ~signals_blocked();

  signals_blocked(const signals_blocked&) = delete;
  signals_blocked& operator=(const signals_blocked&) = delete;

 private:
  struct saved;
  std::unique_ptr<saved> saved_;
};

/// The CPUs that the process may be scheduled on, whatever its quota.
std::size_t schedulable_cpus();

/// The CPUs that `current_cpu` can tell apart: none, if the system does not say.
std::size_t numbered_cpus() noexcept;

/// The CPU that runs the calling thread. Not below `numbered_cpus()` if it is unknown.
std::size_t current_cpu() noexcept;

}  // namespace tidepool::detail
