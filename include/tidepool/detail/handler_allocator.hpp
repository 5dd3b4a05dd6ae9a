// SPDX-License-Identifier: BSL-1.0
// Lends the pool's memory to a strand or another context, which queues its functions itself.
#pragma once

#include <tidepool/detail/job.hpp>

#include <cstddef>
#include <memory>

namespace tidepool::detail {

/// For fewer than `largest_small_job` bytes.
TIDEPOOL_DECL void* lend(std::size_t bytes);
TIDEPOOL_DECL void take_back(void* memory, std::size_t bytes) noexcept;

/// What an executor makes of `std::allocator`, which in Asio asks for the usual memory. Asio's own cache only
/// helps if one thread both allocates and frees.
template <class T>
class handler_allocator {
 public:
  using value_type = T;

  handler_allocator() = default;

  template <class Other>
  constexpr handler_allocator(const handler_allocator<Other>& /*other*/) noexcept {}

  /// It stands for a `std::allocator`.
  template <class Other>
  constexpr operator std::allocator<Other>() const noexcept {
    return {};
  }

  [[nodiscard]] T* allocate(std::size_t count) {
    return fits(count) ? static_cast<T*>(lend(count * sizeof(T))) : std::allocator<T>().allocate(count);
  }

  void deallocate(T* objects, std::size_t count) noexcept {
    fits(count) ? take_back(objects, count * sizeof(T)) : std::allocator<T>().deallocate(objects, count);
  }

  template <class Other>
  constexpr bool operator==(const handler_allocator<Other>& /*other*/) const noexcept {
    return true;
  }

 private:
  static constexpr bool fits(std::size_t count) noexcept {
    return alignof(T) <= arena_alignment && count <= (largest_small_job - 1) / sizeof(T);
  }
};

template <class Allocator>
inline constexpr bool is_default_allocator = false;
template <class T>
inline constexpr bool is_default_allocator<std::allocator<T>> = true;
template <class T>
inline constexpr bool is_default_allocator<handler_allocator<T>> = true;

}  // namespace tidepool::detail
