#include <gyre/detail/sync/channel_state.hpp>

#include "base/immortal.hpp"

namespace gyre {
namespace {

class channel_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "gyre.channel"; }

  [[nodiscard]] std::string message(int reason) const override {
    if (reason == static_cast<int>(channel_errc::full)) return "the channel is full";
    return reason == static_cast<int>(channel_errc::empty) ? "the channel is empty" : "the channel is closed";
  }
};

}  // namespace

std::error_code make_error_code(channel_errc reason) noexcept {
  return {static_cast<int>(reason), detail::immortal<channel_category>()};
}

}  // namespace gyre
