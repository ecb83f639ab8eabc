#include <gyre/flow/task_group.hpp>

#include <gyre/base/log.hpp>
#include <gyre/detail/base/thread_context.hpp>
#include <gyre/detail/future/block_on.hpp>

#include "loop/engine.hpp"
#include "os/threads.hpp"

#include <tuple>

namespace gyre {

task_group::task_group(on_failure policy) : children_(std::make_unique<detail::child_set>(policy)) {}

task_group::~task_group() {
  if (size() == 0) return;
  cancel();
  if (detail::is_exiting_from_work()) {
    std::ignore = children_.release();  // One of them may be waiting for the caller.
    return;
  }
  if (detail::this_thread.loop != nullptr) {
    detail::abort_with(
        "a task_group was destroyed on a loop's thread while it had tasks, which would outlive what they use; "
        "co_await its join() first on every path, as finally(body, group.join()) does, or use with_scope");
  }
  detail::poll_hosted_loops_until([this] { return size() == 0; });
  try {
    detail::block_on("~task_group", join());
  } catch (...) {
    detail::log_failure("task of a task_group, spawned", {}, std::current_exception());
  }
}

void task_group::launch(detail::spawned_strand& child) { children_->launch(child, detail::prompt); }

bool detail::group_wait::start(waiter who) {
  refuse_a_member(who);
  return children_wait::start(who);
}

bool detail::group_wait::skip(waiter who) {
  refuse_a_member(who);
  return children_wait::skip(who);
}

void detail::group_wait::refuse_a_member(waiter who) const {
  if (!who.has_strand()) return;
  const strand* root = &who.line();
  while (root->parent() != nullptr) root = root->parent();
  if (!static_cast<const spawned_strand*>(root)->is_observed_for(awaited_set())) return;
  throw would_deadlock("a task cannot join its own task_group, which waits for that task; join it from outside");
}

}  // namespace gyre
