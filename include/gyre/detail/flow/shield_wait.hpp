#pragma once

#include <gyre/detail/future/as_wait.hpp>

#include <utility>

namespace gyre::detail {

template <class Inner>
class [[nodiscard]] shield_wait final : public wrapping_wait<Inner> {
 public:
  explicit shield_wait(Inner&& child) : wrapping_wait<Inner>(std::move(child)) {}

  bool start(waiter who) { return this->inner().start(who.shielding()); }
  bool skip(waiter who) { return start(who); }
  void cancel() noexcept override {}
};

}  // namespace gyre::detail
