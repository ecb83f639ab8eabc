#pragma once

#include <gyre/detail/base/list.hpp>
#include <gyre/detail/task/wait_queue.hpp>

#include <cstddef>

namespace gyre::detail {

class acquire_wait;

class permit_pool : public guarded_state {
 public:
  permit_pool(std::size_t permits, const char* description) noexcept : free_(permits), description_(description) {}

  bool try_take(std::size_t count) noexcept;
  void give(std::size_t count) noexcept;
  [[nodiscard]] std::size_t available() noexcept;

 private:
  friend class acquire_wait;

  bool take_if_first(std::size_t count) noexcept;

  std::size_t free_;
  list<acquire_wait> waiters_;
  const char* description_;
};

}  // namespace gyre::detail
