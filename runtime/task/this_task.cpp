#include <gyre/task/this_task.hpp>

#include <gyre/detail/base/thread_context.hpp>
#include <gyre/task/task_local.hpp>

namespace gyre {

using detail::running_strand;
using detail::this_thread;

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
  if (auto* line = running_strand()) return line->locals().find(key);
  return this_thread.offloaded == nullptr ? nullptr : this_thread.offloaded->locals.find(key);
}

std::shared_ptr<const void> detail::exchange_local(const void* key, std::shared_ptr<const void> value) {
  auto* line = running_strand();
  if (line == nullptr) throw_misuse("a task_local can be set only inside a task");
  return line->locals().exchange(key, std::move(value));
}

}  // namespace gyre
