// SPDX-License-Identifier: BSL-1.0
// A first-in, first-out queue on Boost.Lockfree.
#include <boost/lockfree/queue.hpp>
#include <new>

#include "turns.hpp"
#include "work_queue.hpp"

namespace tidepool::detail {
namespace {

/// One word holds the size and the takers. A producer reserves a place in it, and reads the gate and the
/// doorbell afterwards; the engine changes those and reads the word afterwards. So one sees the other.
class lockfree_lane final : public work_queue {
 public:
  explicit lockfree_lane(const doorbell& bell) : work_queue(bell) { stocked_.set(true); }

  bool offer_shared(job& added, std::shared_ptr<engine>& ring) override {
    if (!reserve(published())) return false;
    if (published().room == gate::closed) {
      word_.fetch_sub(one_job);
      return false;
    }
    // Once the job is linked it may destroy the pool. Until then its reserved place keeps workers looking.
    std::shared_ptr<engine> hold;
    bell_.hold(hold);
    link(added, &offered_);
    if (bell_.wants_ring()) ring = std::move(hold);
    return true;
  }

  bool push(job& added, gate through) override {
    if (!reserve(through)) return false;
    link(added, nullptr);
    return true;
  }

  job* pop_any(seat* /*own*/, bool& taker) noexcept override {
    if (taken_so_far() != last_taken && own_turns.is_crowded()) try_standing_by();
    job* taken = pop_first(taker);
    last_taken = taken_so_far();
    return taken;
  }

  job* evict() noexcept override {
    bool taker = false;
    return pop_first(taker);
  }

  void add_taker() noexcept override { word_.fetch_add(1); }

  bool remove_taker() noexcept override {
    const std::int64_t word = word_.fetch_sub(1) - 1;
    return strands_a_job(size(word), takers(word));
  }

  census count() noexcept override {
    const std::int64_t word = word_.load();
    return {size(word), size(word), takers(word)};
  }

  [[nodiscard]] bool looks_empty() const noexcept override { return size(word_.load()) == 0; }
  [[nodiscard]] std::uint64_t offered() const noexcept override { return offered_.load(); }

 private:
  static constexpr std::int64_t one_job = 1 << 20;

  static std::ptrdiff_t size(std::int64_t word) noexcept { return word / one_job; }
  static std::ptrdiff_t takers(std::int64_t word) noexcept { return word % one_job; }

  // With no lock to keep them under, each thread counts the turns by itself.
  static constinit inline thread_local turn_count own_turns;
  static constinit inline thread_local std::uint64_t last_taken = 0;

  /// An estimate.
  [[nodiscard]] std::uint64_t taken_so_far() const noexcept {
    return offered_.load() - static_cast<std::uint64_t>(size(word_.load()));
  }

  void try_standing_by() const noexcept {
    const auto taken = [this] { return taken_so_far(); };
    own_turns.run_trial(
        taken, [&](std::chrono::nanoseconds pace) { return stand_by_while_others_keep(pace, taken); });
  }

  job* pop_first(bool& taker) noexcept {
    job* taken = nullptr;
    if (!jobs_.pop(taken)) return nullptr;
    word_.fetch_sub(std::exchange(taker, false) ? one_job + 1 : one_job);
    return taken;
  }

  bool reserve(gate through) noexcept {
    std::int64_t word = word_.load();
    while (through.admits(size(word), takers(word))) {
      if (word_.compare_exchange_strong(word, word + one_job)) return true;
    }
    return false;
  }

  void link(job& added, atomic<std::uint64_t>* counter) {
    if (counter != nullptr) counter->fetch_add(1);
    try {
      if (!jobs_.push(&added)) throw std::bad_alloc();
    } catch (...) {
      if (counter != nullptr) counter->fetch_sub(1);
      word_.fetch_sub(one_job);
      throw;
    }
  }

  alignas(apart) atomic<std::int64_t> word_{0};
  atomic<std::uint64_t> offered_{0};
  alignas(apart) boost::lockfree::queue<job*> jobs_{0};
};

}  // namespace

std::unique_ptr<work_queue> make_lockfree_queue(const doorbell& bell) {
  return std::make_unique<lockfree_lane>(bell);
}

}  // namespace tidepool::detail
