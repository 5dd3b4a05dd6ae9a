// SPDX-License-Identifier: BSL-1.0
// What schedules and bulk calls share: each is one operation, the whole, that makes tasks as it goes.
#pragma once

#include <tidepool/detail/entry.hpp>

#include <memory>

namespace tidepool::detail {

/// An operation with nothing to run.
struct loose_event : operation {
  loose_event() noexcept : operation(job_kind::event) { phase.store(op_phase::loose); }
};

/// `prepare`, for a task that is made on any thread: it gets the context that `whole` captured, and stays
/// loose.
inline void prepare_as_part(const operation& whole, operation& part) {
  job_ptr pools_hold(&part);
  part.phase.store(op_phase::loose);
  part.owner = whole.owner;
  if (whole.context) part.context = std::make_unique<operation::context_type>(*whole.context);
  static_cast<void>(pools_hold.release());
}

/// Publishes the outcome that `whole` holds, after its function has gone, and drops the pool's hold.
inline void conclude(operation& whole, bool on_worker) noexcept {
  whole.phase.store(op_phase::finished);
  whole.drop_function();
  whole.context.reset();
  whole.publish(on_worker);
  whole.destroy();
}

/// Waits for a cancelled operation that uses the caller's stack, so not even error::deadlock ends the wait.
inline void outlast(operation& cancelled) noexcept {
  for (unsigned attempt = 0; !cancelled.ready(); ++attempt) {
    try {
      cancelled.wait();
    } catch (const boost::system::system_error&) {
      back_off(attempt);
    }
  }
}

}  // namespace tidepool::detail
