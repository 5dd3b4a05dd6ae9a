// SPDX-License-Identifier: BSL-1.0
#include "reactor.hpp"

namespace tidepool::detail {

int reactor::drain(int most) noexcept {
  int count = 0;
  errors_.call([&] {
    while (count < most && io_.poll_one() != 0) ++count;
  });
  return count;
}

int reactor::poll(atomic<bool>& inside, int most) noexcept {
  if (barred_.load()) return 0;
  inside.store(true);
  const int count = barred_.load() ? 0 : drain(most);
  // Release: pairs with the load in engine::wait_at_reactor.
  inside.store(false, std::memory_order_release);
  return count;
}

void reactor::wait(time_point deadline, int most) noexcept {
  errors_.call([&] {
    if ((deadline == never ? io_.run_one() : io_.run_one_for(time_left(deadline))) != 0) drain(most - 1);
  });
}

void reactor::interrupt() noexcept {
  if (!std::exchange(interrupted_, true)) io_.stop();
}

void reactor::leave() noexcept {
  interrupted_ = false;
  if (io_.stopped()) io_.restart();
  barred_.store(false);
}

}  // namespace tidepool::detail
