#pragma once

#include <gyre/detail/base/fragile_argument.hpp>
#include <gyre/detail/io/kept_value.hpp>

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace gyre {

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
