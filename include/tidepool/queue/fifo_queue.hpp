// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <tidepool/queue/policy.hpp>

namespace tidepool {

/// The default queue policy: first in, first out.
struct fifo_queue {};

/// @cond
template <>
inline constexpr bool detail::is_built_in<fifo_queue> = true;
/// @endcond

}  // namespace tidepool
