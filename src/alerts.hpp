// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <cstdint>

namespace tidepool::detail {

/// Why a worker must look up between two jobs. Written only by `engine::publish`.
enum alert : std::uint32_t {
  alert_paused = 1U << 0U,
  alert_stopped = 1U << 1U,
  alert_waiters = 1U << 2U,
  alert_surplus = 1U << 3U,
  alert_ahead = 1U << 4U,
  alert_draining = 1U << 5U,
  alert_unwatched = 1U << 6U,
  alert_poll = 1U << 7U,
};

}  // namespace tidepool::detail
