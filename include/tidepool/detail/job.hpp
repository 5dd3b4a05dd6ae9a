// SPDX-License-Identifier: BSL-1.0
// The unit that queues hold and workers run.
#pragma once

#include <tidepool/detail/config.hpp>
#include <tidepool/error.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stop_token>

namespace tidepool::detail {

class engine;

enum class job_kind : std::uint8_t {
  handler,     // never runs after the pool has stopped
  completion,  // a handler that must run even then
  task,        // a task whose outcome nobody waits for
  operation,   // a task that is a detail::operation
  event,       // a detail::operation with nothing to run
};

/// Guarded by the locks of the queue that the job is in.
enum class job_place : std::uint8_t { outside, queued, tombstone };

/// A job never moves and links through itself, so queueing one neither allocates nor runs users' code.
class job {
 public:
  job(const job&) = delete;
  job& operator=(const job&) = delete;

  /// Calls the function, once at most. `stop` is the pool's token. Any job but an operation is then gone,
  /// even if the function throws.
  virtual void invoke(const std::stop_token& stop) = 0;

  /// Gives up the pool's hold on the job.
  virtual void destroy() noexcept = 0;

  [[nodiscard]] bool is_task() const noexcept {
    return kind == job_kind::task || kind == job_kind::operation;
  }

  job* next = nullptr;
  std::uint64_t sample = 0;  // not 0 if the job is timed for the histograms
  int priority = 0;
  job_kind kind;
  job_place place = job_place::outside;
  error verdict{};          // if set, what whoever takes the job must fail it with
  std::uint8_t offset = 0;  // from its arena chunk, in its arena's units

 protected:
  explicit job(job_kind of_kind) noexcept : kind(of_kind) {}
  ~job() = default;
};

struct job_deleter {
  template <class Job>
  void operator()(Job* unwanted) const noexcept {
    unwanted->destroy();
  }
};

using job_ptr = std::unique_ptr<job, job_deleter>;

/// Tasks can wait far longer than handlers, so each has its own chunks, and neither pins the other's.
enum class arena : std::uint8_t { handlers, tasks, large, strands };

inline constexpr std::size_t arena_alignment = 16;
inline constexpr std::size_t largest_small_job = 512;
inline constexpr std::size_t largest_arena_job = 4096;

/// Sizes and offsets are multiples of this, and a chunk has 256 of them.
constexpr std::size_t unit_of(arena which) noexcept { return which == arena::large ? 64 : arena_alignment; }

struct arena_block {
  void* memory;
  std::uint8_t offset;
};

/// Takes memory from the calling thread's chunk. For `strands` it gives none if too many chunks are in use.
TIDEPOOL_DECL arena_block arena_allocate(arena which, std::size_t units);

/// Gives back one block of a chunk, on any thread.
TIDEPOOL_DECL void arena_free(void* chunk) noexcept;

}  // namespace tidepool::detail
