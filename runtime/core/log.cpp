#include <gyre/core/log.hpp>

#include <gyre/core/errors.hpp>
#include "core/immortal.hpp"
#include "core/sigpipe.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <memory>
#include <mutex>

namespace gyre {
namespace {

struct sink_holder {
  std::recursive_mutex mutex;  // A sink may call something that logs.
  std::shared_ptr<log_sink> sink;
};

std::string explain(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& thrown) {
    return detail::in_quotes(thrown.what());
  } catch (const cancelled&) {
    return "it was cancelled";
  } catch (...) {
    return "it threw something that is not a std::exception";
  }
}

void write_to_standard_error(std::string_view message) noexcept {
  const detail::sigpipe_blocker blocked;
  if (std::fprintf(stderr, "gyre: %.*s\n", static_cast<int>(message.size()), message.data()) < 0) blocked.discard();
}

}  // namespace

void set_log_sink(log_sink sink) {
  auto replacement = sink ? std::make_shared<log_sink>(std::move(sink)) : nullptr;
  auto& holder = detail::immortal<sink_holder>();
  const std::lock_guard lock(holder.mutex);
  holder.sink.swap(replacement);
}

namespace detail {

void log(std::string_view message) noexcept {
  try {
    auto& holder = immortal<sink_holder>();
    const std::lock_guard lock(holder.mutex);
    if (const auto sink = holder.sink) return (*sink)(std::string(message));
    write_to_standard_error(message);
  } catch (...) {
    write_to_standard_error(message);
  }
}

void log_failure(std::string_view subject, std::source_location site, const std::exception_ptr& error) noexcept {
  try {
    log(fmt::format("{} at {} failed: {}", subject, place_of(site), explain(error)));
  } catch (...) {
    log("a task failed, and there is no memory to say more");
  }
}

std::string place_of(std::source_location site) {
  return site.line() == 0 ? "an unknown place" : fmt::format("{}:{}", site.file_name(), site.line());
}

std::string in_quotes(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace detail
}  // namespace gyre
