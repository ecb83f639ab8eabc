#pragma once

#include <gyre/detail/net/service.hpp>
#include <gyre/detail/task/call.hpp>
#include <gyre/loop/work_target.hpp>
#include <gyre/net/serve_options.hpp>
#include <gyre/task/task.hpp>

#include <type_traits>
#include <utility>

namespace gyre {

/// Accepts connections, and runs `handler(stream)` for each on `workers`, which is a loop or a group.
///
/// All connections share the one handler, so on a group it is called from several threads. A handler's failure is
/// logged, with repeats folded, and serving goes on. If it is the reset, early end or silence of the handler's own
/// client, it is only counted. When descriptors or threads run out, accepting pauses and then resumes. When the
/// caller's loop or the workers begin to shut down, the listener is closed and the task returns once the handlers have.
///
/// Cancellation: closes the listener, cancels the handlers and waits for them.
/// Throws: `std::system_error` if accepting fails for another reason; `std::invalid_argument` for a bad option.
template <class Listener, class Handler>
task<> serve(Listener listener, work_target& workers, Handler&& handler, serve_options options = {},
             detail::call_site site = {}) {
  return detail::run_service(detail::make_service(std::move(listener), std::forward<Handler>(handler)), &workers,
                             options, site.value);
}

/// The same, with the handlers on the caller's loop.
template <class Listener, class Handler>
  requires(!std::is_convertible_v<Handler, const work_target&>)
task<> serve(Listener listener, Handler&& handler, serve_options options = {}, detail::call_site site = {}) {
  return detail::run_service(detail::make_service(std::move(listener), std::forward<Handler>(handler)), nullptr,
                             options, site.value);
}

}  // namespace gyre
