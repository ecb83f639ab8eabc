#pragma once

#include <gyre/loop/loop_group.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace gyre {

/// One `T` for each loop of a group, which that loop alone uses and so needs no lock: a shard.
///
///     co_await gyre::switch_to(group[index]);
///     tables.local().insert(key, value);
///
/// Each value has cache lines of its own. It must outlive the tasks that use it.
template <class T>
class per_loop {
 public:
  /// Makes each value from `args`, on the calling thread.
  template <class... Args>
  explicit per_loop(loop_group& group, const Args&... args) : group_(&group) {
    values_.reserve(group.size());
    while (values_.size() < group.size()) values_.push_back(std::make_unique<padded>(args...));
  }

  /// The value of the loop that the caller is on. Throws: `std::logic_error` if that is not one of the group's.
  [[nodiscard]] T& local() const { return values_[group_->this_index()]->value; }

  /// Any loop's value, for use while that loop is not using it. Throws: `std::out_of_range`.
  [[nodiscard]] T& operator[](std::size_t index) const { return values_.at(index)->value; }

  /// The number of loops in the group.
  [[nodiscard]] std::size_t size() const noexcept { return values_.size(); }

 private:
  struct alignas(128) alignas(T) padded {
    template <class... Args>
    explicit padded(const Args&... args) : value(args...) {}
    T value;
  };

  loop_group* group_;
  std::vector<std::unique_ptr<padded>> values_;
};

}  // namespace gyre
