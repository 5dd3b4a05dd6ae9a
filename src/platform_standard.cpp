// SPDX-License-Identifier: BSL-1.0
// The platform in standard C++, which has no thread names, signal masks or affinity.
#include "platform.hpp"

#ifndef TIDEPOOL_PLATFORM_LINUX

#include <tidepool/detail/sync.hpp>

#include <algorithm>
#include <array>
#include <condition_variable>

namespace tidepool::detail {

struct thread_traits::values {};
thread_traits::thread_traits() = default;
void thread_traits::adopt(const thread_traits& /*starter*/) const noexcept {}
void thread_traits::pin(std::size_t /*index*/) const {}

struct signals_blocked::saved {};
signals_blocked::signals_blocked() = default;
signals_blocked::~signals_blocked() = default;

void name_this_thread(const std::string& /*name*/) noexcept {}

std::size_t schedulable_cpus() { return std::max(std::thread::hardware_concurrency(), 1U); }

std::size_t numbered_cpus() noexcept { return 0; }
std::size_t current_cpu() noexcept { return 0; }

#ifndef TIDEPOOL_SYNC_HEADER

namespace {

// std::atomic::wait has no timeout, and its notify needs the word to be alive.
struct parking_lot {
  std::mutex lock;
  std::condition_variable changed;
};

parking_lot& lot_of(const void* word) noexcept {
  // Never destroyed: pools may be in use during static destruction.
  static union immortal {
    immortal() : lots() {}
    ~immortal() {}
    std::array<parking_lot, 61> lots;
  } all;
  return all.lots[reinterpret_cast<std::uintptr_t>(word) % all.lots.size()];
}

}  // namespace

void park(const atomic<std::uint32_t>& word, std::uint32_t expected, time_point deadline) noexcept {
  parking_lot& lot = lot_of(&word);
  std::unique_lock lock(lot.lock);
  if (word.load() == expected) lot.changed.wait_for(lock, time_left(deadline));
}

void unpark(const void* word) noexcept {
  parking_lot& lot = lot_of(word);
  const std::lock_guard lock(lot.lock);
  lot.changed.notify_all();
}

#endif

}  // namespace tidepool::detail

#endif
