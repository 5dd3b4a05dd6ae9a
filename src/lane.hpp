// SPDX-License-Identifier: BSL-1.0
// The first-in, first-out queue, and the base of the others that use locks.
#pragma once

#include "turns.hpp"
#include "work_queue.hpp"

namespace tidepool::detail {

/// Producers append to an inbox under one lock. Workers take from an outbox under another, and refill it with
/// the whole inbox, so the two sides share a cache line once a batch and not once a job.
///
/// Whoever needs both locks takes the outbox's first. The size is `pushed - popped`; a removed job counts as
/// popped, and stays linked as a tombstone until a worker passes it or a sweep unlinks it.
class lane : public work_queue {
 public:
  using work_queue::work_queue;
  ~lane() override;

  bool push(job& added, gate through) override;

  job* evict() noexcept override;
  void remove(job& unwanted) noexcept override;
  void purge() noexcept override;
  void add_taker() noexcept override { out_.takers.fetch_add(1); }
  bool remove_taker() noexcept override;
  census count() noexcept override;

  [[nodiscard]] std::uint64_t offered() const noexcept override { return in_.offered.get(); }

 protected:
  class both_locks;

  bool offer_shared(job& added, std::shared_ptr<engine>& ring) override;
  job* pop_any(seat* own, bool& taker) noexcept override;

  /// Locks the outbox for a pop.
  void take_turn() noexcept {
    if (!out_.lock.try_lock_at_once())
      stand_by(short_job);
    else if (std::exchange(out_.last_thread, &thread_mark) != &thread_mark && out_.turns.is_crowded())
      try_standing_by();
  }

  /// `offer_shared` with an exact count.
  bool offer_exactly(job& added, std::shared_ptr<engine>& ring);

  // Under both locks.
  virtual void store(job& added) { append(added); }
  virtual void sweep() noexcept;
  [[nodiscard]] std::ptrdiff_t size() const noexcept {
    return static_cast<std::ptrdiff_t>(in_.pushed.get() - out_.popped.get());
  }

  // Under the outbox's lock.
  job* pop_outbox() noexcept;
  job* hand_out(job* taken, bool& taker) noexcept;
  void bury(job& tombstone) noexcept;

  struct alignas(apart) producer_side {
    spin_lock lock;
    job_list inbox;
    gauge<std::uint64_t> pushed;
    gauge<std::uint64_t> offered;
    std::uint64_t popped_at_least = 0;
  } in_;

  struct alignas(apart) worker_side {
    spin_lock lock;

    job_list outbox;
    gauge<std::uint64_t> popped;

    std::ptrdiff_t tombstones = 0;
    atomic<std::ptrdiff_t> takers{0};  // only falls under the lock
    const char* last_thread = nullptr;
    turn_count turns;
  } out_;

 private:
  static constinit inline thread_local char thread_mark = 0;

  void append(job& added) noexcept;
  bool admit(job& added, gate through);
  job* pop_first(bool& taker) noexcept;  // under the outbox's lock

  bool stand_by(std::chrono::nanoseconds pace) noexcept;
  void try_standing_by() noexcept;
};

class lane::both_locks {
 public:
  explicit both_locks(lane& of) noexcept : out_(of.out_.lock), in_(of.in_.lock) {}

 private:
  spin_guard out_;
  spin_guard in_;
};

}  // namespace tidepool::detail
