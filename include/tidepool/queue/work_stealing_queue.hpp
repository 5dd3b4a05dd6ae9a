// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <tidepool/queue/policy.hpp>

namespace tidepool {

/// For tasks that spawn tasks. It keeps no order.
///
/// Each worker has a deque of up to 1024 tasks outside `queue_capacity`, and idle workers steal from the
/// others. `get()` in a task runs the awaited task at once if it is still queued. A task that is cancelled
/// or expires in a deque keeps its place there until a worker reaches it.
struct work_stealing_queue {
  /// A task that waits for one which another worker is running takes other tasks meanwhile, as in oneTBB.
  /// That keeps every CPU busy in recursive `submit` and `get`. It is only safe if no task needs a waiting
  /// one to go on: by a lock that is held across `get()`, a latch, or a future other than those of the tasks
  /// that it submits.
  bool help_while_waiting = false;
};

/// @cond
template <>
inline constexpr bool detail::is_built_in<work_stealing_queue> = true;
/// @endcond

}  // namespace tidepool
