#pragma once

#include <memory>
#include <utility>

namespace gyre::detail {

/// The `task_local` values of a strand. They are a list that is never changed, so a copy shares it, on any thread.
class local_values {
 public:
  local_values() = default;
  local_values(const local_values& other) noexcept : first_(other.first_) {
    if (first_ != nullptr) retain();
  }
  local_values(local_values&& other) noexcept : first_(std::exchange(other.first_, nullptr)) {}
  local_values& operator=(local_values other) noexcept {
    std::swap(first_, other.first_);
    return *this;
  }
  ~local_values() {
    if (first_ != nullptr) release(first_);
  }

  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }

  /// Null if there is no value for `key`.
  [[nodiscard]] const void* find(const void* key) const noexcept;

  /// Sets the value for `key`, or removes it if `value` is null, and returns the one from before.
  std::shared_ptr<const void> exchange(const void* key, std::shared_ptr<const void> value);

 private:
  struct entry;

  [[nodiscard]] const entry* entry_for(const void* key) const noexcept;
  void prepend(const void* key, std::shared_ptr<const void> value);
  void retain() const noexcept;
  static void release(const entry* first) noexcept;

  const entry* first_ = nullptr;
};

}  // namespace gyre::detail
