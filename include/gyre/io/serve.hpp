#pragma once

#include <gyre/core/call.hpp>
#include <gyre/core/compiler_faults.hpp>
#include <gyre/core/task.hpp>
#include <gyre/core/unique_function.hpp>
#include <gyre/loop/work_target.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gyre {

/// What a `serve` has done so far. Any thread may read it.
struct serve_stats {
  std::atomic<std::uint64_t> accepted{0};     ///< Connections that were given to a handler.
  std::atomic<std::uint64_t> active{0};       ///< Handlers that have not ended.
  std::atomic<std::uint64_t> peer_errors{0};  ///< Handlers that ended with their own client's reset or silence.
  std::atomic<std::uint64_t> failures{0};     ///< Handlers that ended with any other exception.
};

/// For `serve`.
struct serve_options {
  /// With this many handlers running, further connections wait in the kernel's backlog.
  std::size_t max_connections = 100'000;

  /// Where to count, if anywhere. It must outlive the `serve`.
  serve_stats* stats = nullptr;
};

namespace detail {

/// A listener and its handler, with their types erased.
class service {
 public:
  struct connection {
    connection(unique_function<task<>()> call, connection_id id) noexcept : handle(std::move(call)), client(id) {}

    unique_function<task<>()> handle;  ///< Calls the handler with the stream, which it owns.
    connection_id client;
  };

  service() = default;
  service(service&&) = delete;
  virtual ~service() = default;

  virtual task<connection> accept() = 0;
  virtual void close() noexcept = 0;
};

template <class Listener, class Handler>
class service_of final : public service {
 public:
  service_of(Listener listener, Handler handler) : listener_(std::move(listener)), handler_(std::move(handler)) {}

 private:
  task<connection> accept() override { co_return bind(co_await listener_.accept()); }
  void close() noexcept override { listener_.close(); }

  template <class Stream>
  connection bind(Stream accepted) {
    using argument = std::conditional_t<std::is_invocable_v<Handler&, Stream>, Stream&&, Stream&>;
    static_assert(std::is_invocable_r_v<task<>, Handler&, argument>,
                  "the handler of serve must take the accepted stream and return gyre::task<>");
    const connection_id client = connection_of(accepted);
    return {[this, peer = std::move(accepted)]() mutable -> task<> { return handler_(static_cast<argument>(peer)); },
            client};
  }

  Listener listener_;
  Handler handler_;
};

/// Null `workers` means the loop that the task runs on.
task<> run_service(std::unique_ptr<service> served, work_target* workers, serve_options options,
                   std::source_location site);

template <class Listener, class Handler>
std::unique_ptr<service> make_service(Listener listener, Handler&& handler) {
  refuse_if_fragile<Handler>();
  return std::make_unique<service_of<Listener, std::decay_t<Handler>>>(std::move(listener),
                                                                       std::forward<Handler>(handler));
}

}  // namespace detail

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
