// SPDX-License-Identifier: BSL-1.0
// What the engine needs of a queue. It has two: one for tasks and one for handlers.
#pragma once

#include <tidepool/detail/task_order.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>

#include "doorbell.hpp"
#include "job_list.hpp"
#include "seat.hpp"

namespace tidepool::detail {

/// What a queue lets in. A taker is a worker that is free for a task, or about to be: each makes room for one
/// job beyond `room`, which is how a queue of capacity 0 hands tasks over.
struct gate {
  static constexpr std::ptrdiff_t closed = -1;

  std::ptrdiff_t room = closed;
  bool takers_count = true;

  [[nodiscard]] bool admits(std::ptrdiff_t size, std::ptrdiff_t takers) const noexcept {
    return room != closed && size - (takers_count ? takers : 0) < room;
  }
};

struct census {
  std::ptrdiff_t size = 0;
  std::ptrdiff_t shared = 0;  // what counts against the capacity: not the jobs on seats
  std::ptrdiff_t takers = 0;

  [[nodiscard]] std::ptrdiff_t unclaimed() const noexcept { return shared - takers; }
};

class work_queue {
 public:
  explicit work_queue(const doorbell& bell, bool has_seats = false) noexcept
      : bell_(bell), has_seats_(has_seats) {}
  virtual ~work_queue() = default;

  /// The fast way in: queues the job if the published gate admits it, and checks the doorbell.
  BOOST_FORCEINLINE bool offer(job& added, seat* own, std::shared_ptr<engine>& ring) {
    if (own != nullptr) {
      const spin_guard lock(own->lock);
      // A seat is counted before the gate is read, for the same reason as before the doorbell is.
      own->count_in();
      if ((gate_.load() & seats_open) != 0 && own->push(added)) return bell_.check(ring), true;
    }
    return offer_shared(added, ring);
  }

  /// The way in under the engine's mutex.
  virtual bool push(job& added, gate through) = 0;

  /// Clears `taker` if the job was one that takers make room for. A job with a verdict is not to be run.
  BOOST_FORCEINLINE job* pop(seat* own, bool& taker) noexcept {
    return has_seats_ || !shared_looks_empty() ? pop_any(own, taker) : nullptr;
  }

  BOOST_FORCEINLINE job* pop(seat* own) noexcept {
    bool taker = false;
    return pop(own, taker);
  }

  /// Takes the job that reject::discard_oldest drops. Under the engine's mutex, so it never stands by.
  virtual job* evict() noexcept = 0;

  /// Frees the place of a job that will not be run from the queue, if the queue can and has it. The queue
  /// still destroys the job, or hands it out.
  virtual void remove(job& /*unwanted*/) noexcept {}

  /// Destroys the jobs that were removed.
  virtual void purge() noexcept {}

  virtual void add_taker() noexcept = 0;

  /// True if a job may have counted on this taker, and another thread could come for it.
  virtual bool remove_taker() noexcept = 0;

  /// Sees every job whose producer could have missed an earlier change of the gate or the doorbell.
  virtual census count() noexcept = 0;

  /// A look without locks, which may be out of date.
  [[nodiscard]] virtual bool looks_empty() const noexcept { return shared_looks_empty(); }

  /// The same, leaving out the seats.
  [[nodiscard]] BOOST_FORCEINLINE bool shared_looks_empty() const noexcept {
    return !stocked_.get() && !mail_.get();
  }

  /// How many jobs `offer` has queued.
  [[nodiscard]] virtual std::uint64_t offered() const noexcept = 0;

  /// What a user's policy has thrown outside `push` since the last call, if anything.
  virtual std::exception_ptr take_fault() noexcept { return nullptr; }

  /// Null unless the queue has seats. Under the engine's mutex, as is giving it back.
  virtual seat* take_seat() { return nullptr; }

  /// Takes every job, in order. The gate must be shut.
  void drain_into(job_list& all) noexcept {
    for (unsigned attempt = 0; count().size != 0; back_off(attempt++)) {
      while (job* each = pop(nullptr)) all.push(*each);
    }
    purge();
  }

  /// Under the engine's mutex. `to_seats` lets workers queue on their own seats, whatever `to` admits.
  void publish(gate to, bool to_seats) noexcept {
    const std::ptrdiff_t room = to.room < most_room ? to.room : most_room;
    const std::ptrdiff_t word =
        (room + 1) * 4 + (to.takers_count ? takers_count : 0) + (to_seats ? seats_open : 0);
    if (gate_.load() != word) gate_.store(word);
  }

 protected:
  virtual bool offer_shared(job& added, std::shared_ptr<engine>& ring) = 0;
  virtual job* pop_any(seat* own, bool& taker) noexcept = 0;

  [[nodiscard]] gate published() const noexcept {
    const std::ptrdiff_t word = gate_.load();
    return {(word >> 2) - 1, (word & takers_count) != 0};
  }

  [[nodiscard]] bool strands_a_job(std::ptrdiff_t size, std::ptrdiff_t takers) const noexcept {
    return size > takers && (bell_.wants_ring() || !published().admits(size - 1, takers));
  }

  const doorbell& bell_;

 private:
  static constexpr std::ptrdiff_t seats_open = 1;
  static constexpr std::ptrdiff_t takers_count = 2;
  static constexpr std::ptrdiff_t most_room = PTRDIFF_MAX / 8;

  const bool has_seats_;
  atomic<std::ptrdiff_t> gate_{0};

 protected:
  // Searchers watch these, on a line that is written once a batch. If both are false, the shared part is
  // empty.
  alignas(apart) gauge<bool> stocked_;  // the workers' side may have a job
  gauge<bool> mail_;                    // the producers' side may have one
};

std::unique_ptr<work_queue> make_lockfree_queue(const doorbell& bell);
std::unique_ptr<work_queue> make_stealing_queue(const doorbell& bell);
std::unique_ptr<work_queue> make_ordered_queue(const doorbell& bell, std::unique_ptr<task_order> order);

}  // namespace tidepool::detail
