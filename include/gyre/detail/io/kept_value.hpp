#pragma once

#include <gyre/detail/memory/pool.hpp>

#include <memory>
#include <type_traits>
#include <utility>

namespace gyre::detail {

struct kept_value : pooled_object {
  virtual ~kept_value() = default;
};

template <class T>
struct kept final : kept_value {
  template <class Given>
  kept(std::in_place_t /*tag*/, Given&& given) : value(std::forward<Given>(given)) {}
  T value;
};

/// Owns what a view refers to, at an address that stays. Null if that is the caller's.
using keeper = std::unique_ptr<kept_value>;

/// Whether a `Given&&` is an rvalue that may own what it shows.
template <class Given>
concept owning_temporary = !std::is_reference_v<Given> && !std::is_pointer_v<Given> &&
                           !std::ranges::borrowed_range<std::remove_const_t<Given>>;

}  // namespace gyre::detail
