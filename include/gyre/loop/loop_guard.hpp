#pragma once

#include <gyre/detail/future/job.hpp>
#include <gyre/loop/work_target.hpp>

#include <utility>

namespace gyre {

/// Lets work that has begun outside a task, such as a callback library's, finish on a loop that is shutting down.
///
/// The loop treats a guard as a live task that cannot be cancelled: a graceful shutdown waits for it until the timeout,
/// and the loop does not terminate while there is one. Every call is safe from any thread. Each copy is a guard.
class loop_guard {
 public:
  /// Starts the loop, or a group's next, if need be.
  /// Throws: `rejected_execution` if it has terminated; `std::system_error` if it cannot be started.
  explicit loop_guard(work_target& target) : loop_guard(target.next_executor()) {}

  loop_guard(const loop_guard& other) : loop_guard(*other.loop_) {}
  loop_guard& operator=(const loop_guard& other) {
    loop_guard copy(other);
    std::swap(loop_, copy.loop_);
    return *this;
  }
  ~loop_guard();

  /// Like `execute`, but neither a shutdown nor `max_pending_tasks` refuses it.
  template <class F>
  void post(F&& function, detail::call_site site = {}) const {
    keep_order();
    detail::detach(*loop_, site.value, std::forward<F>(function),
                   [](detail::executor& loop, detail::work& call) { loop.post(call); });
  }

  /// The same for `spawn`. After a `shutdown()` the task begins cancelled, so `shield` what has to be done.
  ///
  /// Returns: `future<awaited<A>>`.
  template <detail::awaitable A>
  auto spawn(A&& awaitable, detail::call_site site = {}) const {
    keep_order();
    auto* made = detail::make_strand(*loop_, site.value, std::forward<A>(awaitable));
    loop_->post(*made);
    return future<detail::awaited<A>>(made);
  }

 private:
  explicit loop_guard(detail::executor& loop);

  void keep_order() const;

  detail::executor* loop_;
};

}  // namespace gyre
