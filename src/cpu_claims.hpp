// SPDX-License-Identifier: BSL-1.0
// Two workers on one CPU take turns of milliseconds, and the one that waits holds up the connection that it
// was serving. This lets the other find that out, and give the CPU back while it holds nothing.
#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

#include "platform.hpp"
#include "sharing.hpp"

namespace tidepool::detail {

/// A hint, so a race between a claim and a look at it costs time at worst.
class cpu_claims {
  struct slot;
  struct this_system;

 public:
  /// A worker's own.
  class claim {
   public:
    void release() noexcept {
      if (held_ == nullptr) return;
      if (held_->holder.get() == this) held_->holder.set(nullptr);
      held_ = nullptr;
    }

   private:
    friend cpu_claims;
    slot* held_ = nullptr;
  };

  /// For the CPUs numbered below `cpus`. Others are never claimed.
  explicit cpu_claims(std::size_t cpus) : slots_(cpus) {}

  /// Moves `own` to the calling thread's CPU. If that has another's claim, its holder was interrupted there
  /// and gets the CPU first. That claim is void then, as its holder may be blocked.
  template <class System = this_system>
  void renew(claim& own, System&& system = {}) noexcept {
    for (std::size_t cpu = system.cpu(); cpu < slots_.size(); cpu = system.cpu()) {
      slot& place = slots_[cpu];
      const claim* holder = place.holder.get();
      if (holder == &own) return;
      own.release();
      if (holder == nullptr) {
        own.held_ = &place;
        return place.holder.set(&own);
      }
      place.holder.set(nullptr);
      const time_point start = system.time();
      if (start < place.quiet_until.get()) continue;
      system.yield();
      if (place.holder.get() == holder) continue;
      // The CPU may have gone to a stranger, which must not get much of it that way.
      const time_point end = system.time();
      place.quiet_until.set(end + shortest_quiet + 2 * (end - start));
    }
  }

 private:
  static constexpr std::chrono::microseconds shortest_quiet{200};

  struct this_system {
    static std::size_t cpu() noexcept { return current_cpu(); }
    static time_point time() noexcept { return now(); }
    static void yield() noexcept { give_way(); }
  };

  struct alignas(apart) slot {
    gauge<const claim*> holder;
    gauge<time_point> quiet_until;
  };

  std::vector<slot> slots_;
};

}  // namespace tidepool::detail
