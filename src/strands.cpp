// SPDX-License-Identifier: BSL-1.0
// What the pool does for Asio's strands, which it only sees as one handler for each batch of functions.
#include <tidepool/detail/handler_allocator.hpp>

#include "engine.hpp"

namespace tidepool::detail {

// The block's offset in its chunk is kept in the byte after it. A chunk begins with its header, so 0 can
// stand for the heap.

void* lend(std::size_t bytes) {
  arena_block block = arena_allocate(arena::strands, bytes / arena_alignment + 1);
  if (block.memory == nullptr) block.memory = ::operator new(bytes + 1);
  static_cast<std::uint8_t*>(block.memory)[bytes] = block.offset;
  --here.strand_intake;
  return block.memory;
}

void take_back(void* memory, std::size_t bytes) noexcept {
  auto* const block = static_cast<std::uint8_t*>(memory);
  ++here.strand_intake;
  block[bytes] == 0 ? ::operator delete(memory) : arena_free(block - block[bytes] * arena_alignment);
}

/// A worker that keeps up with another thread's stream of posts fights that thread for the strand's mutex at
/// each one. So if it has nothing else to do, it lets a batch gather. Senders that wait for answers would
/// only be slowed: small batches earn a pause now and then, to see whether they grow.
BOOST_NOINLINE void engine::pace_strand(worker& self) noexcept {
  constexpr std::chrono::microseconds pause(6);
  constexpr std::int64_t stream = 16;
  constexpr unsigned between_trials = 64;
  self.strand_intake += std::max<std::int64_t>(std::exchange(here.strand_intake, 0), 0);
  // What gathers during a pause is the second batch after it.
  if (++self.strand_batches % 2 != 0) return;
  const std::int64_t intake = std::exchange(self.strand_intake, 0);
  const bool worth_it = intake >= stream || (intake > 2 && self.strand_batches % between_trials == 0);
  if (worth_it && may_spin() && tasks_->looks_empty() && handlers_->count().size <= 1) stand_aside(pause);
}

}  // namespace tidepool::detail
