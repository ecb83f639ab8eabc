// Does with readiness and ordinary system calls what a ring would.
//
// A request in flight is in one place: queued to be tried, parked until its descriptor is ready, with the blocking
// pool, or cancelled. Only with the pool is its list node free. As on a ring, nothing is tried inside `submit`.

#include "core/real_time.hpp"
#include "driver/epoll_set.hpp"
#include "driver/io_driver.hpp"
#include "driver/pooled_requests.hpp"
#include "driver/system_calls.hpp"
#include "driver/watch_table.hpp"

#include <cerrno>

namespace gyre::detail {
namespace {

using namespace std::chrono_literals;

class epoll_driver final : public io_driver {
 public:
  explicit epoll_driver(const driver_settings& settings) : in_flight_(settings.in_flight), hosted_(settings.hosted) {}

  [[nodiscard]] driver kind() const noexcept override { return driver::epoll; }

  void submit(operation& request) noexcept override {
    to_try_.push_back(request);
    in_flight_.add();
  }

  void cancel(operation& request) noexcept override {
    if (request.linked()) {
      request.unlink();
    } else if (!pooled_.withdraw(request)) {
      return;
    }
    cancelled_.push_back(request);
  }

  bool has_events() noexcept override { return has_queued() || (any_parked() && look()); }

  bool poll() noexcept override {
    if (hosted_ || (any_parked() && real_now() >= next_look_)) look();
    if (!has_queued()) return false;
    carry_out();
    return true;
  }

  void wait(nanoseconds timeout) noexcept override {
    kernel_.collect(has_queued() ? 0ns : timeout);
    carry_out();
  }

  void ring() noexcept override { kernel_.ring(); }

  [[nodiscard]] int native_handle() const noexcept override { return kernel_.fd(); }

 private:
  /// Asking the kernel is a system call even if nothing has happened, so a loop that has other work asks only so often.
  static constexpr nanoseconds time_between_looks = 25us;

  [[nodiscard]] bool has_queued() const noexcept {
    return !to_try_.empty() || !cancelled_.empty() || kernel_.has_collected() || pooled_.any_ended();
  }

  [[nodiscard]] bool any_parked() const noexcept { return in_flight_.get() > pooled_.size(); }

  bool look() noexcept {
    next_look_ = real_now() + time_between_looks;
    return kernel_.collect(0ns);
  }

  void carry_out() noexcept {
    kernel_.take([this](int fd, std::uint32_t events) { watches_.wake(fd, events, to_try_); });
    if (pooled_.any_ended()) pooled_.take_ended([this](operation& request, int result) { complete(request, result); });

    list<operation> batch;  // What these submit as they complete waits for the next turn.
    batch.splice(to_try_);
    while (!batch.empty()) advance(batch.pop_front());
    batch.splice(cancelled_);
    while (!batch.empty()) end_cancelled(batch.pop_front());
  }

  void advance(operation& request) noexcept {
    io_uring_sqe sqe{};
    request.prepare(sqe);
    if (watches_.park_if_drained(request, sqe)) return;
    const attempt tried = try_without_blocking(sqe, watches_.knows_file(request, sqe));
    switch (tried.outcome) {
      case attempt::verdict::ended: return end(request, sqe, tried.result);
      case attempt::verdict::not_ready:
        if (const int failure = watches_.park(request, sqe)) end(request, sqe, -failure);
        return;
      case attempt::verdict::would_block:
        watches_.note_end(request, sqe, 0);
        if (!pooled_.start(request, sqe)) give_up(request, sqe, -ENOMEM);
        return;
    }
  }

  // A ring tries a request before it reads the cancellation behind it, so what can end at once does here too.
  void end_cancelled(operation& request) noexcept {
    io_uring_sqe sqe{};
    request.prepare(sqe);
    const attempt tried = try_without_blocking(sqe);
    if (tried.outcome == attempt::verdict::ended && tried.result != -EBADF) return end(request, sqe, tried.result);
    give_up(request, sqe, -ECANCELED);
  }

  // Whoever asks for a close has let go of the descriptor, so it is done here rather than not at all.
  void give_up(operation& request, const io_uring_sqe& sqe, int result) noexcept {
    end(request, sqe, sqe.opcode == IORING_OP_CLOSE ? call_blocking(sqe) : result);
  }

  void end(operation& request, const io_uring_sqe& sqe, int result) noexcept {
    watches_.note_end(request, sqe, result);
    complete(request, result);
  }

  void complete(operation& request, int result) noexcept {
    in_flight_.subtract();
    request.complete(result, 0);
  }

  epoll_set kernel_;
  watch_table watches_{kernel_};
  pooled_requests pooled_{kernel_};
  list<operation> to_try_;
  list<operation> cancelled_;
  counter& in_flight_;
  const bool hosted_;
  instant next_look_;
};

}  // namespace

std::unique_ptr<io_driver> make_epoll_driver(const driver_settings& settings) {
  return std::make_unique<epoll_driver>(settings);
}

}  // namespace gyre::detail
