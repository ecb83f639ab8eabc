#pragma once

#include <gyre/core/fragile_argument.hpp>
#include <gyre/core/pool.hpp>

#include <concepts>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace gyre {
namespace detail {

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

}  // namespace detail

/// A parameter for what a wait goes on using after the call has returned. It takes what converts to a `View`.
///
/// A temporary, such as a string that was just formatted, is moved into the wait, so the wait can be stored or spawned.
/// A named object, or what a view refers to, is only borrowed and must last until the wait ends.
template <class View>
class held : public View {
 public:
  held() = default;

  template <std::convertible_to<View> Given>
    requires(!std::same_as<Given, held>)
  held(Given&& given) : View() {
    if constexpr (detail::owning_temporary<Given>) {
      detail::refuse_if_fragile_argument<Given>();
      auto made = std::make_unique<detail::kept<std::remove_const_t<Given>>>(std::in_place, std::forward<Given>(given));
      static_cast<View&>(*this) = made->value;
      keeper_ = std::move(made);
    } else {
      static_cast<View&>(*this) = std::forward<Given>(given);
    }
  }

  template <class Start, class End>
    requires std::constructible_from<View, Start, End>
  held(Start start, End end_or_size) : View(start, end_or_size) {}

  // Gyre's own.
  [[nodiscard]] View view() const noexcept { return *this; }
  detail::keeper take_keeper() noexcept { return std::move(keeper_); }

 private:
  detail::keeper keeper_;
};

}  // namespace gyre
