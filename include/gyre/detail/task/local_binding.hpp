#pragma once

#include <gyre/detail/task/local_values.hpp>

#include <atomic>
#include <memory>
#include <utility>

namespace gyre::detail {

/// What a callable on the blocking pool inherits from the task that offloaded it.
struct offloaded_context {
  std::atomic<bool> cancelled{false};
  local_values locals;
};

const void* find_local(const void* key) noexcept;

/// Gives the running strand `value` for `key`, or nothing if it is null, and returns the value from before.
std::shared_ptr<const void> exchange_local(const void* key, std::shared_ptr<const void> value);

/// Sets a value for as long as it lives.
class local_binding {
 public:
  local_binding(const void* key, std::shared_ptr<const void> value)
      : key_(key), previous_(exchange_local(key, std::move(value))) {}
  local_binding(local_binding&&) = delete;
  ~local_binding() { exchange_local(key_, std::move(previous_)); }

 private:
  const void* key_;
  std::shared_ptr<const void> previous_;
};

}  // namespace gyre::detail
