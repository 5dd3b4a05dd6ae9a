// SPDX-License-Identifier: BSL-1.0
// Times some of a pool's tasks for its histograms.
#pragma once

#include <tidepool/stats.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>

#include "sharing.hpp"

namespace tidepool::detail {

/// Reading the clock costs more than an empty task. So each submitting thread times every task while it
/// submits few, and up to one in 256 when it submits many; a sample weighs as much as the tasks since the
/// last.
class sampler {
 public:
  sampler(std::uint64_t pool_id, bool on) noexcept : id_(pool_id), slot_(pool_id % paces.size()), on_(on) {}

  /// A value for job::sample: the time and the weight, or 0.
  BOOST_FORCEINLINE std::uint64_t stamp() const noexcept {
    if (!on_) return 0;
    pace& own = paces[slot_];
    return own.pool == id_ && ++own.since < own.stride ? 0 : take(own);
  }

  static std::uint64_t weight(std::uint64_t stamp) noexcept { return stamp % weights; }

  static std::chrono::nanoseconds age(std::uint64_t stamp, time_point time) noexcept {
    return std::chrono::nanoseconds(static_cast<std::int64_t>(pack(time) - (stamp - weight(stamp))) /
                                    static_cast<std::int64_t>(weights));
  }

 private:
  static constexpr std::uint32_t longest_stride = 256;
  static constexpr std::uint64_t weights = 2 * longest_stride;

  struct alignas(32) pace {
    std::uint64_t pool;
    std::uint32_t since;
    std::uint32_t stride;
    time_point last;
  };

  static constinit inline thread_local std::array<pace, 8> paces{};

  /// The top bits are lost, which differences survive.
  static std::uint64_t pack(time_point time) noexcept {
    return static_cast<std::uint64_t>(std::chrono::nanoseconds(time.time_since_epoch()).count()) * weights;
  }

  BOOST_NOINLINE std::uint64_t take(pace& own) const noexcept {
    constexpr std::chrono::microseconds dense(20);
    constexpr std::chrono::milliseconds sparse(1);
    const time_point time = now();
    if (own.pool != id_) own = {id_, 1, 1, time - sparse};
    const std::uint64_t weight = std::exchange(own.since, 0);
    const auto gap = time - std::exchange(own.last, time);
    if (gap < dense) own.stride = std::min(own.stride * 2, longest_stride);
    if (gap >= sparse) own.stride = 1;
    return pack(time) + weight;
  }

  const std::uint64_t id_;
  const std::size_t slot_;
  const bool on_;
};

/// The samples that one thread has taken.
class timings {
 public:
  /// For a task that has just ended.
  void record(std::uint64_t stamp, time_point started) noexcept {
    const std::chrono::nanoseconds ran = now() - started;
    const std::lock_guard lock(lock_);
    queue_wait_.record(sampler::age(stamp, started), sampler::weight(stamp));
    run_time_.record(ran, sampler::weight(stamp));
  }

  void add_to(histogram& queue_wait, histogram& run_time) noexcept {
    const std::lock_guard lock(lock_);
    queue_wait += queue_wait_;
    run_time += run_time_;
  }

  void absorb(timings& other) noexcept {
    const std::lock_guard lock(lock_);
    other.add_to(queue_wait_, run_time_);
  }

 private:
  spin_lock lock_;
  histogram queue_wait_;
  histogram run_time_;
};

}  // namespace tidepool::detail
