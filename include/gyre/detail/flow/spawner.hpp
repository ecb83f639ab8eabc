#pragma once

#include <gyre/detail/future/job.hpp>
#include <gyre/detail/task/call.hpp>
#include <gyre/loop/this_loop.hpp>
#include <gyre/loop/work_target.hpp>

#include <utility>

namespace gyre::detail {

/// The calls that start the children of a `scope` or a `task_group` take what `work_target::spawn` takes. They may be
/// made from any thread, and give no future: a child's value is dropped, and its failure goes to its owner.
class spawner {
 public:
  /// Starts a child on the caller's loop. Throws: `std::logic_error` off a loop.
  template <class F, class A = none, class B = none, class C = none, class D = none>
  void spawn(F&& function, A&& a = {}, B&& b = {}, C&& c = {}, D&& d = {}, call_site site = {}) {
    launch(*make_strand(this_executor(), site.value,
                        bind_given(std::forward<F>(function), std::forward<A>(a), std::forward<B>(b),
                                   std::forward<C>(c), std::forward<D>(d))));
  }
  template <class F, class... Args>
    requires long_argument_list<Args...>
  void spawn(F&& function, Args&&... args) {
    launch(*make_strand(this_executor(), {}, bind_all(std::forward<F>(function), std::forward<Args>(args)...)));
  }

  /// Starts a child on a loop, or on a group's next. Throws: `rejected_execution` if that loop has shut down.
  template <class F, class A = none, class B = none, class C = none, class D = none>
  void spawn_on(work_target& target, F&& function, A&& a = {}, B&& b = {}, C&& c = {}, D&& d = {},
                call_site site = {}) {
    launch(*make_strand(target.next_executor(), site.value,
                        bind_given(std::forward<F>(function), std::forward<A>(a), std::forward<B>(b),
                                   std::forward<C>(c), std::forward<D>(d))));
  }
  template <class F, class... Args>
    requires long_argument_list<Args...>
  void spawn_on(work_target& target, F&& function, Args&&... args) {
    launch(*make_strand(target.next_executor(), {}, bind_all(std::forward<F>(function), std::forward<Args>(args)...)));
  }

  // Gyre's own.
  virtual void launch(spawned_strand& child) = 0;

 protected:
  ~spawner() = default;
};

}  // namespace gyre::detail
