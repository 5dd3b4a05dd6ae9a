// SPDX-License-Identifier: BSL-1.0
#include "lane.hpp"

#include <algorithm>

namespace tidepool::detail {

// A producer that held both locks may still have to release the outbox's.
lane::~lane() { const both_locks last(*this); }

void lane::append(job& added) noexcept {
  if (in_.inbox.empty()) mail_.set(true);
  in_.inbox.push(added);
}

bool lane::offer_shared(job& added, std::shared_ptr<engine>& ring) {
  {
    const spin_guard lock(in_.lock);
    const std::ptrdiff_t room = published().room;
    if (room == gate::closed) return false;
    if (static_cast<std::ptrdiff_t>(in_.pushed.get() - in_.popped_at_least) < room) {
      added.place = job_place::queued;
      append(added);
      in_.pushed.add();
      in_.offered.add();
      bell_.check(ring);
      return true;
    }
  }
  return offer_exactly(added, ring);
}

bool lane::offer_exactly(job& added, std::shared_ptr<engine>& ring) {
  const both_locks locks(*this);
  if (!admit(added, published())) return false;
  in_.offered.add();
  bell_.check(ring);
  return true;
}

bool lane::push(job& added, gate through) {
  const both_locks locks(*this);
  return admit(added, through);
}

bool lane::admit(job& added, gate through) {
  in_.popped_at_least = out_.popped.get();
  if (!through.admits(size(), out_.takers.load())) return false;
  store(added);
  added.place = job_place::queued;
  in_.pushed.add();
  return true;
}

BOOST_NOINLINE bool lane::stand_by(std::chrono::nanoseconds pace) noexcept {
  const bool kept_up = stand_by_while_others_keep(pace, [this] { return out_.popped.get(); });
  out_.lock.lock();
  return kept_up;
}

BOOST_NOINLINE void lane::try_standing_by() noexcept {
  out_.turns.run_trial([this] { return out_.popped.get(); },
                       [this](std::chrono::nanoseconds pace) {
                         out_.lock.unlock();
                         return stand_by(pace);
                       });
}

job* lane::pop_any(seat* /*own*/, bool& taker) noexcept {
  take_turn();
  const std::lock_guard lock(out_.lock, std::adopt_lock);
  return pop_first(taker);
}

job* lane::evict() noexcept {
  bool taker = false;
  const spin_guard lock(out_.lock);
  return pop_first(taker);
}

BOOST_FORCEINLINE job* lane::pop_first(bool& taker) noexcept {
  job* taken = pop_outbox();
  if (taken == nullptr && mail_.get()) {
    {
      const spin_guard inner(in_.lock);
      out_.outbox.splice(in_.inbox);
      stocked_.set(true);
      mail_.set(false);
      in_.popped_at_least = out_.popped.get();
    }
    taken = pop_outbox();
  }
  if (out_.outbox.empty()) stocked_.set(false);
  return hand_out(taken, taker);
}

job* lane::pop_outbox() noexcept {
  job* taken = out_.outbox.pop();
  for (; taken != nullptr && taken->place == job_place::tombstone; taken = out_.outbox.pop()) bury(*taken);
  return taken;
}

job* lane::hand_out(job* taken, bool& taker) noexcept {
  if (taken == nullptr) return nullptr;
  taken->place = job_place::outside;
  out_.popped.add();
  if (std::exchange(taker, false)) out_.takers.fetch_sub(1);
  return taken;
}

void lane::bury(job& tombstone) noexcept {
  --out_.tombstones;
  tombstone.destroy();
}

void lane::remove(job& unwanted) noexcept {
  constexpr std::ptrdiff_t worth_a_sweep = 32;
  const both_locks locks(*this);
  if (unwanted.place != job_place::queued) return;
  unwanted.place = job_place::tombstone;
  out_.popped.add();
  if (++out_.tombstones > std::max(worth_a_sweep, size()) || size() == 0) sweep();
}

void lane::purge() noexcept {
  const both_locks locks(*this);
  if (out_.tombstones != 0) sweep();
}

void lane::sweep() noexcept {
  for (job_list* list : {&out_.outbox, &in_.inbox}) {
    job_list dead = list->extract_if([](const job& each) { return each.place == job_place::tombstone; });
    while (job* each = dead.pop()) bury(*each);
  }
}

bool lane::remove_taker() noexcept {
  const spin_guard lock(out_.lock);
  const std::ptrdiff_t takers = out_.takers.fetch_sub(1) - 1;
  return strands_a_job(size(), takers);
}

census lane::count() noexcept {
  const both_locks locks(*this);
  return {size(), size(), out_.takers.load()};
}

}  // namespace tidepool::detail
