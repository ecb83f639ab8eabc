#pragma once

#include <gyre/detail/base/unique_function.hpp>
#include <gyre/detail/future/compiler_faults.hpp>
#include <gyre/loop/work_target.hpp>
#include <gyre/net/serve_options.hpp>
#include <gyre/task/task.hpp>

#include <memory>
#include <source_location>
#include <type_traits>
#include <utility>

namespace gyre::detail {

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

}  // namespace gyre::detail
