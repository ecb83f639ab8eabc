#include <gyre/stream/stream.hpp>

#include "base/immortal.hpp"

namespace gyre {
namespace {

class stream_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "gyre.stream"; }

  [[nodiscard]] std::string message(int code) const override {
    return stream_errc{code} == stream_errc::too_long ? "Over the limit" : "Unexpected end of stream";
  }

  [[nodiscard]] std::error_condition default_error_condition(int code) const noexcept override {
    return stream_errc{code} == stream_errc::too_long ? std::errc::message_size : std::errc::connection_aborted;
  }
};

}  // namespace

std::error_code make_error_code(stream_errc failure) noexcept {
  return {static_cast<int>(failure), detail::immortal<stream_category>()};
}

}  // namespace gyre
