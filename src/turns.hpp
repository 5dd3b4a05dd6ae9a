// SPDX-License-Identifier: BSL-1.0
// Two workers that share out very short jobs spend more on passing cache lines than one alone spends on the
// jobs. These find out when that is so, and keep a worker out meanwhile.
#pragma once

#include <tidepool/detail/sync.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

namespace tidepool::detail {

/// Jobs this short are never worth sharing out.
inline constexpr std::chrono::nanoseconds short_job(150);

/// Waits for as long as `count()` rises by one every `pace`, looking at it less and less often. True if it
/// did so until `limit`.
template <class Count>
bool stand_by_while_others_keep(std::chrono::nanoseconds pace, Count count,
                                std::chrono::nanoseconds limit = std::chrono::microseconds(40)) noexcept {
  for (std::chrono::nanoseconds look = 4 * pace, waited{}; waited < limit;
       look = std::min(2 * look, limit / 4)) {
    const std::uint64_t before = count();
    stand_aside(look);
    if (static_cast<std::int64_t>(count() - before) < look / pace) return false;
    waited += look;
  }
  return true;
}

/// How often a queue's workers take over from each other, and the pace that they reach together. `taken` is
/// the number of jobs ever taken from the queue.
class turn_count {
 public:
  /// Counts a change of worker. True if it is time to try the queue with one worker fewer.
  bool is_crowded() noexcept { return --until_trial_ <= 0; }

  /// Calls `stand_by(pace)`, which says whether the others kept that pace, unless the jobs are too long.
  template <class Taken, class StandBy>
  void run_trial(Taken taken, StandBy stand_by) noexcept {
    const std::optional<std::chrono::nanoseconds> pace = pace_to_beat(taken());
    if (!pace) return;
    const bool kept_up = stand_by(*pace);
    restart(taken(), kept_up ? pace : std::nullopt);
  }

 private:
  /// None if the jobs are too long for a trial.
  std::optional<std::chrono::nanoseconds> pace_to_beat(std::uint64_t taken) noexcept {
    constexpr std::chrono::nanoseconds longest_job(2000);
    const auto jobs = std::max<std::int64_t>(static_cast<std::int64_t>(taken - taken_), 1);
    const std::chrono::nanoseconds pace = beaten_.value_or((now() - since_) / jobs);
    restart(taken, std::nullopt);
    return pace <= longest_job ? std::optional(std::max(pace, short_job)) : std::nullopt;
  }

  /// After a trial that has beaten a pace, the next one follows at once. After others they grow rare.
  void restart(std::uint64_t taken, std::optional<std::chrono::nanoseconds> beaten) noexcept {
    between_trials_ = beaten ? fewest_between : std::min(between_trials_ + fewest_between, most_between);
    until_trial_ = beaten ? 2 : between_trials_;
    beaten_ = beaten;
    taken_ = taken;
    since_ = now();
  }

  static constexpr int fewest_between = 32;
  static constexpr int most_between = 1024;

  int until_trial_ = fewest_between;
  int between_trials_ = fewest_between;
  std::uint64_t taken_ = 0;
  time_point since_{};
  std::optional<std::chrono::nanoseconds> beaten_;
};

}  // namespace tidepool::detail
