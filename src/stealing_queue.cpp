// SPDX-License-Identifier: BSL-1.0
// A seat for each worker, in front of a shared lane.
#include "lane.hpp"

namespace tidepool::detail {
namespace {

class stealing_queue final : public lane {
 public:
  explicit stealing_queue(const doorbell& bell) noexcept : lane(bell, true) {}

  ~stealing_queue() override {
    for (seat* each = seats_.load(); each != nullptr;) delete std::exchange(each, each->next);
  }

  bool remove_taker() noexcept override {
    return lane::remove_taker() || (bell_.wants_ring() && count().size != 0);
  }

  census count() noexcept override {
    census total = lane::count();
    for (seat* each = first_in_use(); each != nullptr; each = each->next) {
      total.size += static_cast<std::ptrdiff_t>(each->count());
    }
    return total;
  }

  [[nodiscard]] bool looks_empty() const noexcept override {
    for (const seat* each = first_in_use(); each != nullptr; each = each->next) {
      if (!each->looks_empty()) return false;
    }
    return shared_looks_empty();
  }

  [[nodiscard]] std::uint64_t offered() const noexcept override {
    std::uint64_t total = lane::offered();
    for (const seat* each = seats_.load(); each != nullptr; each = each->next) total += each->offered.get();
    return total;
  }

  seat* take_seat() override {
    for (seat* each = seats_.load(); each != nullptr; each = each->next) {
      if (!std::exchange(each->taken, true)) return each;
    }
    seats_.store(new seat(seats_.load(), in_use_));
    return seats_.load();
  }

 private:
  job* pop_any(seat* own, bool& taker) noexcept override {
    job* taken = own == nullptr ? nullptr : own->takes_own_turn() ? own->take_newest() : take_neglected(*own);
    if (taken == nullptr && !shared_looks_empty()) taken = lane::pop_any(nullptr, taker);
    if (taken == nullptr && own != nullptr) taken = own->take_newest();
    if (taken == nullptr) taken = steal(own);
    if (taken == nullptr && own != nullptr) own->rest();
    return taken;
  }

  /// A producer counts its seat before it reads the doorbell, so whoever changes that sees the count.
  [[nodiscard]] seat* first_in_use() const noexcept { return in_use_.load() != 0 ? seats_.load() : nullptr; }

  /// The turn to look elsewhere is mostly the shared lane's, and rarely that of the oldest job of a seat.
  job* take_neglected(seat& own) noexcept {
    constexpr unsigned rarely = 64;
    const unsigned round = own.turn++ / seat::round % rarely;
    return round == 0 ? steal(&own) : round == rarely / 2 ? own.take_oldest() : nullptr;
  }

  /// A thief starts after its last victim, so thieves spread over the seats and pass over none.
  job* steal(seat* own) noexcept {
    seat* const first = first_in_use();
    if (first == nullptr) return nullptr;
    seat* const start = own != nullptr && own->last_victim->next != nullptr ? own->last_victim->next : first;
    seat* victim = start;
    do {
      if (job* taken = victim != own ? victim->take_oldest() : nullptr) {
        if (own != nullptr) own->last_victim = victim;
        return taken;
      }
      victim = victim->next != nullptr ? victim->next : first;
    } while (victim != start);
    return nullptr;
  }

  alignas(apart) atomic<seat*> seats_{nullptr};
  atomic<std::size_t> in_use_{0};
};

}  // namespace

std::unique_ptr<work_queue> make_stealing_queue(const doorbell& bell) {
  return std::make_unique<stealing_queue>(bell);
}

}  // namespace tidepool::detail
