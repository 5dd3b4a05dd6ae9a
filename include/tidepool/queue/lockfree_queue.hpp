// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <tidepool/queue/policy.hpp>

namespace tidepool {

/// First in, first out, on Boost.Lockfree: a preempted thread never holds up the queue.
///
/// A cancelled or expired task keeps its place until a worker reaches it.
struct lockfree_queue {};

/// @cond
template <>
inline constexpr bool detail::is_built_in<lockfree_queue> = true;
/// @endcond

}  // namespace tidepool
