// SPDX-License-Identifier: BSL-1.0
// Memory for small jobs. Each thread carves them from a chunk of its own, so neighbours in a queue are
// neighbours in memory, and a chunk is reused once all its jobs are gone.
#include <tidepool/detail/job.hpp>

#include <array>
#include <mutex>
#include <new>
#include <utility>

#include "sharing.hpp"

namespace tidepool::detail {
namespace {

constexpr std::size_t chunk_units = 256;
constexpr std::size_t header_units = 4;
constexpr std::size_t most_spare_bytes = std::size_t{4} << 20U;

/// More than the jobs that fit. The thread that carves a chunk holds this many, less one for each job.
constexpr std::uint32_t carvers_share = chunk_units;

struct chunk;

/// Free chunks of one size.
struct shelf {
  const std::size_t chunk_size;
  spin_lock lock{};
  chunk* top = nullptr;
  std::size_t bytes = 0;
  atomic<std::size_t> in_use{0};  // only counted for strands
};

struct chunk {
  shelf* home;
  atomic<std::uint32_t> holds{carvers_share};
  chunk* next_spare = nullptr;
};

constinit shelf small_spares{chunk_units * unit_of(arena::tasks)};
constinit shelf strand_spares{chunk_units * unit_of(arena::strands)};
constinit shelf large_spares{chunk_units * unit_of(arena::large)};

/// The small chunk that this thread freed last, which is warm in its cache.
constinit thread_local chunk* warm_spare = nullptr;
constinit thread_local bool keeps_spare = false;

void shelve(chunk* spare) noexcept {
  if (spare->home == &strand_spares) strand_spares.in_use.fetch_sub(1);
  if (keeps_spare && spare->home == &small_spares) spare = std::exchange(warm_spare, spare);
  if (spare == nullptr) return;
  {
    shelf& spares = *spare->home;
    const std::lock_guard lock(spares.lock);
    if (spares.bytes < most_spare_bytes) {
      spare->next_spare = std::exchange(spares.top, spare);
      spares.bytes += spares.chunk_size;
      return;
    }
  }
  ::operator delete(spare);
}

/// Holds on one chunk that a thread gives up together.
struct share {
  chunk* of = nullptr;
  std::uint32_t holds = 0;

  void give_up() noexcept {
    chunk* held = std::exchange(of, nullptr);
    if (held != nullptr && held->holds.fetch_sub(holds) == holds) shelve(held);
  }
};

struct carver {
  share current;
  std::size_t used = chunk_units;

  arena_block carve(std::size_t units, std::size_t unit) noexcept {
    const std::size_t offset = std::exchange(used, used + units);
    --current.holds;
    return {reinterpret_cast<std::byte*>(current.of) + offset * unit, static_cast<std::uint8_t>(offset)};
  }

  void finish() noexcept {
    current.give_up();
    used = chunk_units;
  }
};

struct thread_chunks {
  std::array<carver, 4> carvers;
  share freed;
  bool ended = false;  // the thread's destructors have run, so nothing may be kept
};

constinit thread_local thread_chunks own_chunks;

struct arena_cleaner {
  ~arena_cleaner() {
    own_chunks.ended = true;
    keeps_spare = false;
    if (warm_spare != nullptr) shelve(std::exchange(warm_spare, nullptr));
    own_chunks.freed.give_up();
    for (carver& each : own_chunks.carvers) each.finish();
  }
};

void clean_at_thread_exit() noexcept {
  static thread_local const arena_cleaner cleaner;
  keeps_spare = true;
}

BOOST_NOINLINE arena_block carve_new_chunk(carver& from, std::size_t units, shelf& spares) {
  from.finish();
  // A strand that has stalled among busy ones can hold a chunk for each of its functions.
  const bool rationed = &spares == &strand_spares;
  if (rationed && spares.in_use.load() * spares.chunk_size >= most_spare_bytes) return {};
  void* memory = &spares == &small_spares ? std::exchange(warm_spare, nullptr) : nullptr;
  if (memory == nullptr) {
    const std::lock_guard lock(spares.lock);
    if (spares.top != nullptr) {
      memory = std::exchange(spares.top, spares.top->next_spare);
      spares.bytes -= spares.chunk_size;
    }
  }
  if (memory == nullptr) memory = ::operator new(spares.chunk_size);
  if (rationed) spares.in_use.fetch_add(1);
  from = {{::new (memory) chunk{&spares}, carvers_share}, header_units};
  const arena_block block = from.carve(units, spares.chunk_size / chunk_units);
  own_chunks.ended ? from.finish() : clean_at_thread_exit();
  return block;
}

BOOST_NOINLINE void start_freeing(chunk* home) noexcept {
  own_chunks.freed.give_up();
  own_chunks.freed = {home, 1};
  own_chunks.ended ? own_chunks.freed.give_up() : clean_at_thread_exit();
}

}  // namespace

arena_block arena_allocate(arena which, std::size_t units) {
  carver& from = own_chunks.carvers[static_cast<std::size_t>(which)];
  if (from.used + units <= chunk_units) return from.carve(units, unit_of(which));
  return carve_new_chunk(from, units,
                         which == arena::large     ? large_spares
                         : which == arena::strands ? strand_spares
                                                   : small_spares);
}

void arena_free(void* home) noexcept {
  if (own_chunks.freed.of != home) return start_freeing(static_cast<chunk*>(home));
  ++own_chunks.freed.holds;
}

}  // namespace tidepool::detail
