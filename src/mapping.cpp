// SPDX-License-Identifier: BSL-1.0
#include <tidepool/detail/mapping.hpp>
#include <tidepool/thread_pool.hpp>

#include <algorithm>
#include <chrono>

namespace tidepool::detail {
namespace {

/// Long enough to hide the cost of a claim and a clock read, and short enough to end together.
constexpr std::chrono::microseconds chunk_time{50};

/// After this a task gives way to the pool's other work, and a new one queues in its place.
constexpr std::chrono::milliseconds time_slice{2};

/// The most elements that are computed between two looks at the stop token.
constexpr std::size_t longest_stride = 512;

}  // namespace

void chunked_batch::divide(engine& pool, std::size_t count) {
  const std::size_t threads = std::max<std::size_t>(*pool_of(pool).options().max_threads, 1);
  const std::size_t tasks = std::min(count, threads);
  count_ = count;
  // A chunk is at most this part of what is left, so slow elements near the end are not claimed together.
  shares_ = 4 * std::clamp<std::size_t>(tasks, 1, 32);
  members_.reserve(tasks);
  for (std::size_t i = 0; i < tasks; ++i) add(successor());
}

operation_ptr chunked_batch::successor() {
  if (halted_.load() || claimed_.load() >= count_) return nullptr;
  return make_operation([this](const std::stop_token& stop) { work(stop); });
}

void chunked_batch::work(const std::stop_token& stop) {
  time_point last_look = clock::now();
  const time_point slice_end = last_look + time_slice;
  for (std::size_t size = 1, largest = 1; last_look < slice_end;) {
    const std::size_t left = count_ - std::min(claimed_.load(), count_);
    // Cheap elements are not worth splitting down to single ones at the end.
    largest = std::max(largest, size);
    size = std::max<std::size_t>(std::min(size, std::max(left / shares_, largest / 16)), 1);
    const std::size_t first = claimed_.fetch_add(size);
    if (first >= count_) return;
    const std::size_t last = std::min(first + size, count_);
    {
      // Made by the thread that fills them, so they are in its cache.
      const spin_guard lock(making_places_);
      make_places(last);
    }
    // Only cheap elements come in large chunks, and a look at the token after each would slow them.
    const std::size_t stride = std::clamp<std::size_t>(size / 16, 1, longest_stride);
    for (std::size_t from = first; from < last; from += stride) {
      if (stop.stop_requested()) return halted_.store(true);
      compute(from, std::min(from + stride, last), stop);
    }
    computed_.fetch_add(last - first);

    const time_point before = std::exchange(last_look, clock::now());
    size = last_look - before < chunk_time ? size * 2 : size / 2;
  }
}

}  // namespace tidepool::detail
