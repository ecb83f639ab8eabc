#include <gyre/flow/with_scope.hpp>

namespace gyre {

void scope::launch(detail::spawned_strand& child) {
  child.become_child(parent_);
  children_.launch(child, detail::uncounted);
}

namespace detail {

basic_scope_wait::~basic_scope_wait() {
  if (body_ != nullptr) body_->release();
}

bool basic_scope_wait::begin(waiter who, bool already_cancelled) {
  if (scope_) throw_misuse("a combinator can be awaited only once");
  child_set& children = scope_.emplace(who).children_;
  set_children(children);
  spawned_strand& first = *make_body(who.loop(), who.line().top()->site, *scope_);
  first.become_child(who);
  if (already_cancelled) {
    mark_cancelled();
    children.cancel();
  }
  children.adopt(first);
  body_ = &first;
  first.begin_here();
  return children_wait::start(who);
}

}  // namespace detail
}  // namespace gyre
