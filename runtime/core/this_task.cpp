#include <gyre/core/this_task.hpp>

#include <gyre/core/task_local.hpp>
#include <gyre/core/thread_context.hpp>

namespace gyre {
namespace {

using detail::local_value;
using detail::this_thread;

detail::strand* running_strand() noexcept {
  return this_thread.loop == nullptr ? nullptr : this_thread.loop->running_strand();
}

const local_value* find(const local_value* values, const void* key) noexcept {
  while (values != nullptr && values->key != key) values = values->next.get();
  return values;
}

}  // namespace

bool cancellation_requested() noexcept {
  if (const auto* line = running_strand()) return line->cancel_requested();
  return this_thread.offloaded != nullptr && this_thread.offloaded->cancelled.load(std::memory_order_relaxed);
}

void set_task_name(std::string_view name) {
  auto* line = running_strand();
  if (line == nullptr) detail::throw_misuse("set_task_name was called outside a task");
  line->rename(name);
}

const void* detail::find_local(const void* key) noexcept {
  const local_value* values = nullptr;
  if (auto* line = running_strand()) {
    values = line->locals().get();
  } else if (this_thread.offloaded != nullptr) {
    values = this_thread.offloaded->locals.get();
  }
  const local_value* found = find(values, key);
  return found == nullptr ? nullptr : found->value.get();
}

std::shared_ptr<const void> detail::exchange_local(const void* key, std::shared_ptr<const void> value) {
  auto* line = running_strand();
  if (line == nullptr) throw_misuse("a task_local can be set only inside a task");

  // The entries before the old one are copied, and those after it are shared.
  std::shared_ptr<const local_value> values = line->locals();
  std::shared_ptr<const void> previous;
  if (const local_value* old = find(values.get(), key)) {
    previous = old->value;
    values = old->next;
    for (const local_value* each = line->locals().get(); each != old; each = each->next.get()) {
      values = std::make_shared<const local_value>(local_value{each->key, each->value, std::move(values)});
    }
  }
  if (value) values = std::make_shared<const local_value>(local_value{key, std::move(value), std::move(values)});
  line->locals() = std::move(values);
  return previous;
}

}  // namespace gyre
