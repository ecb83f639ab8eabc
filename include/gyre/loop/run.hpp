#pragma once

#include <gyre/detail/base/unique_function.hpp>
#include <gyre/detail/future/job.hpp>
#include <gyre/loop/loop_options.hpp>
#include <gyre/task/task.hpp>

#include <utility>

namespace gyre {
namespace detail {

/// Runs a loop on this thread until the strand that `make` gives has ended, and the loop has then terminated.
future_state* run_here(const loop_options& options, const unique_function<spawned_strand*(executor&)>& make);

}  // namespace detail

/// Makes the calling thread a loop until `awaitable` ends, and gives its result. The loop then shuts down, so tasks
/// that are still live on it are cancelled and waited for.
///
/// Throws: what the awaitable throws; `would_deadlock` on a loop's thread; what `event_loop` throws on starting.
template <detail::awaitable A>
  requires(!std::is_const_v<A>)
detail::awaited<A> run(A&& awaitable, const loop_options& options = {}, detail::call_site site = {}) {
  const auto make = [&](detail::executor& loop) -> detail::spawned_strand* {
    return detail::make_strand(loop, site.value, detail::as_task(std::forward<A>(awaitable)));
  };
  return future<detail::awaited<A>>(detail::run_here(options, make)).get();
}

// Gyre's own. On g++ 12: `run` is no `co_await`, so the result of any call will do.
template <class T>
T run(const detail::fragile_future<T>&& work, const loop_options& options = {}, detail::call_site site = {}) {
  return run(work.release(), options, site);
}

}  // namespace gyre
