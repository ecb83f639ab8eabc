#include <gyre/loop/hosted_loop.hpp>

#include <gyre/detail/base/thread_context.hpp>
#include "base/real_time.hpp"
#include "loop/engine.hpp"

#include <algorithm>
#include <climits>
#include <stdexcept>

namespace gyre {

using detail::this_thread;

hosted_loop::hosted_loop(const loop_options& options) : engine_(detail::engine::make(options)), loop_(engine_) {
  if (options.driver == driver::blocking_queue) {
    throw std::invalid_argument(
        "driver is blocking_queue, which has no descriptor to watch; a hosted_loop needs automatic, io_uring or epoll");
  }
  engine_->open(detail::engine::home::host);
  engine_->next_hosted = std::exchange(this_thread.first_hosted, engine_.get());
  poll();
}

hosted_loop::~hosted_loop() {
  if (!loop_.in_event_loop() || engine_->is_polling()) {
    detail::abort_with("a hosted_loop must be destroyed on the thread that made it, and not by one of its own tasks");
  }
  engine_->life().begin_shutdown();
  if (engine_->is_running()) engine_->run();
  engine_->close_driver();
  detail::executor_host** link = &this_thread.first_hosted;
  while (*link != engine_.get()) link = &(*link)->next_hosted;
  *link = engine_->next_hosted;
}

int hosted_loop::native_handle() const noexcept { return engine_->io().native_handle(); }

void hosted_loop::poll() {
  if (!loop_.in_event_loop()) detail::throw_misuse("a hosted_loop must be polled by the thread that made it");
  if (engine_->is_polling()) detail::throw_misuse("a hosted_loop cannot be polled from inside one of its own tasks");
  engine_->poll();
}

std::optional<loop_clock::time_point> hosted_loop::next_deadline() const noexcept {
  return engine_->next_poll() == detail::never ? std::nullopt : std::optional(engine_->next_poll());
}

int hosted_loop::timeout_ms() const noexcept {
  if (engine_->next_poll() == detail::never) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(engine_->next_poll() - detail::real_now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
}

}  // namespace gyre
