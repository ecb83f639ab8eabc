#pragma once

#include <gyre/detail/flow/child_set.hpp>

namespace gyre::detail {

class [[nodiscard]] group_wait final : public children_wait {
 public:
  explicit group_wait(child_set* children) noexcept : children_wait(children) {}

  bool start(waiter who);
  bool skip(waiter who);

 private:
  void refuse_a_member(waiter who) const;
};

}  // namespace gyre::detail
