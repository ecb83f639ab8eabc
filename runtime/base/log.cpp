#include <gyre/base/log.hpp>

#include <gyre/base/errors.hpp>
#include "base/held_log.hpp"
#include "base/immortal.hpp"
#include "os/standard_error.hpp"

#include <fmt/format.h>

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

constinit thread_local std::vector<std::string>* held_messages = nullptr;

}  // namespace

void set_log_sink(log_sink sink) {
  auto replacement = sink ? std::make_shared<log_sink>(std::move(sink)) : nullptr;
  auto& holder = detail::immortal<sink_holder>();
  const std::lock_guard lock(holder.mutex);
  holder.sink.swap(replacement);
}

namespace detail {

held_log::diversion::diversion(held_log& held) noexcept { held_messages = &held.messages_; }

held_log::diversion::~diversion() { held_messages = nullptr; }

held_log::~held_log() {
  for (const std::string& message : messages_) log(message);
}

void log(std::string_view message) noexcept {
  try {
    if (held_messages != nullptr) return static_cast<void>(held_messages->emplace_back(message));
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
    log(describe_failure(subject, site, error));
  } catch (...) {
    log("a task failed, and there is no memory to say more");
  }
}

std::string describe_failure(std::string_view subject, std::source_location site, const std::exception_ptr& error) {
  return fmt::format("{} at {} failed: {}", subject, place_of(site), explain(error));
}

std::string place_of(std::source_location site) {
  return site.line() == 0 ? "an unknown place" : fmt::format("{}:{}", site.file_name(), site.line());
}

std::string in_quotes(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace detail
}  // namespace gyre
