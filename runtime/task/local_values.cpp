#include <gyre/detail/task/local_values.hpp>

#include <gyre/detail/base/reference_count.hpp>
#include <gyre/detail/memory/pool.hpp>

namespace gyre::detail {

struct local_values::entry : pooled {
  const void* key;
  std::shared_ptr<const void> value;
  local_values rest;
  mutable reference_count references{1};
};

const local_values::entry* local_values::entry_for(const void* key) const noexcept {
  const entry* each = first_;
  while (each != nullptr && each->key != key) each = each->rest.first_;
  return each;
}

const void* local_values::find(const void* key) const noexcept {
  const entry* found = entry_for(key);
  return found == nullptr ? nullptr : found->value.get();
}

std::shared_ptr<const void> local_values::exchange(const void* key, std::shared_ptr<const void> value) {
  const entry* old = entry_for(key);
  std::shared_ptr<const void> previous = old == nullptr ? nullptr : old->value;
  // The entries before the old one are copied, and those after it are shared.
  local_values changed = old == nullptr ? *this : old->rest;
  for (const entry* each = first_; old != nullptr && each != old; each = each->rest.first_) {
    changed.prepend(each->key, each->value);
  }
  if (value) changed.prepend(key, std::move(value));
  *this = std::move(changed);
  return previous;
}

void local_values::prepend(const void* key, std::shared_ptr<const void> value) {
  first_ = new entry{{}, key, std::move(value), std::move(*this)};
}

void local_values::retain() const noexcept { first_->references.add(); }

// NOLINTNEXTLINE(misc-no-recursion): as deep as the program has task_local objects
void local_values::release(const entry* first) noexcept {
  if (first->references.remove()) delete first;
}

}  // namespace gyre::detail
