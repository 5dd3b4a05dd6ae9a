// SPDX-License-Identifier: BSL-1.0
// map: a task for each worker, and each claims chunks of the elements, sized by how long they take.
#pragma once

#include <tidepool/detail/batch.hpp>
#include <tidepool/detail/element.hpp>
#include <tidepool/detail/spin_lock.hpp>

#include <cstddef>
#include <optional>
#include <ranges>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <vector>

namespace tidepool::detail {

class TIDEPOOL_DECL chunked_batch : public batch {
 protected:
  chunked_batch(operation& whole, engine& pool) : batch(whole, pool, goal::shared_work) {}
  ~chunked_batch() = default;

  /// Adds the tasks for `count` elements.
  void divide(engine& pool, std::size_t count);

  /// Makes the places of the first `count` results. One thread at a time.
  virtual void make_places(std::size_t count) = 0;

  /// Computes the elements from `first` to before `last`, on any thread.
  virtual void compute(std::size_t first, std::size_t last, const std::stop_token& stop) = 0;

 private:
  [[nodiscard]] bool work_done() const noexcept final { return computed_.load() == count_; }
  operation_ptr successor() final;
  void work(const std::stop_token& stop);

  std::size_t count_ = 0;
  std::size_t shares_ = 1;
  spin_lock making_places_;  // a worker that slept for it would often wake on the holder's CPU
  atomic<bool> halted_{false};
  atomic<std::size_t> claimed_{0};
  atomic<std::size_t> computed_{0};
};

/// The elements of a view, by index.
template <class View>
class indexed_elements {
 public:
  explicit indexed_elements(View view) : view_(std::move(view)) {
    for (auto position = view_.begin(); position != view_.end(); ++position) held_.emplace_back(position);
  }

  [[nodiscard]] std::size_t size() const noexcept { return held_.size(); }
  auto from(std::size_t index) noexcept { return held_.data() + index; }
  static decltype(auto) at(held_element<View&>* position) { return position->get(); }

 private:
  View view_;
  std::vector<held_element<View&>> held_;
};

template <class View>
  requires std::ranges::random_access_range<View> && std::ranges::sized_range<View>
class indexed_elements<View> {
  using iterator = std::ranges::iterator_t<View>;

 public:
  explicit indexed_elements(View view) : view_(std::move(view)), first_(view_.begin()) {}

  [[nodiscard]] std::size_t size() { return static_cast<std::size_t>(std::ranges::size(view_)); }
  iterator from(std::size_t index) const {
    return first_ + static_cast<std::iter_difference_t<iterator>>(index);
  }
  static element_t<View&> at(const iterator& position) { return *position; }

 private:
  View view_;
  iterator first_;
};

template <class View, class F, class R = element_result_t<F, View&>>
class mapping final : public batch_operation<std::vector<R>, chunked_batch> {
  // Results go straight to their places if those are simple to make, as that happens under a lock. The
  // elements of a vector<bool> share words.
  static constexpr bool in_place =
      std::is_nothrow_default_constructible_v<R> && std::is_move_assignable_v<R> && !std::is_same_v<R, bool>;

  using place = std::conditional_t<in_place, R, std::optional<R>>;

  struct materials {
    materials(View view, F from) : elements(std::move(view)), function(std::move(from)) {}

    indexed_elements<View> elements;
    F function;
    std::vector<place> results;
    place* places = nullptr;  // of `results`, which never moves, for use while it grows
  };

 public:
  mapping(engine& pool, View view, F function)
      : batch_operation<std::vector<R>, chunked_batch>(pool),
        materials_(std::in_place, std::move(view), std::move(function)) {
    this->divide(pool, materials_->elements.size());
    // Last: a small block that a worker's cache keeps behind a large one makes the heap grow for the next.
    materials_->results.reserve(materials_->elements.size());
  }

  void drop_function() noexcept override { materials_.reset(); }

 private:
  void make_places(std::size_t count) override {
    auto& results = materials_->results;
    if (results.size() < count) results.resize(count);
    if (materials_->places == nullptr) materials_->places = results.data();
  }

  void compute(std::size_t first, std::size_t last, const std::stop_token& stop) override {
    F& function = materials_->function;
    auto position = materials_->elements.from(first);
    auto* const end = materials_->places + last;
    for (auto* result = materials_->places + first; result != end; ++result, ++position) {
      if constexpr (in_place) {
        *result = detail::call_with_element(function, indexed_elements<View>::at(position), stop);
      } else {
        result->emplace(detail::call_with_element(function, indexed_elements<View>::at(position), stop));
      }
    }
  }

  void collect(operation* /*winner*/) override {
    if constexpr (in_place) {
      this->value.emplace(std::move(materials_->results));
    } else {
      auto& results = this->value.emplace();
      results.reserve(materials_->results.size());
      for (std::optional<R>& result : materials_->results) results.push_back(std::move(*result));
    }
  }

  std::optional<materials> materials_;
};

}  // namespace tidepool::detail
