// SPDX-License-Identifier: BSL-1.0
#pragma once

#include <array>
#include <cstddef>
#include <exception>

#include "job_list.hpp"

namespace tidepool::detail {

/// What a section has decided and must do once the mutex is released, as it runs users' code or is slow.
struct errands {
  std::array<const void*, 4> unparks{};
  std::size_t unpark_count = 0;
  worker* launches = nullptr;
  job_list drops;
  std::exception_ptr fault;
  bool request_stop = false;
  bool tidy = false;

  [[nodiscard]] bool need_visit() const noexcept { return !drops.empty() || fault || request_stop || tidy; }
};

}  // namespace tidepool::detail
