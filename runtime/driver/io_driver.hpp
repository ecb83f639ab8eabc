#pragma once

#include <gyre/base/clock.hpp>
#include <gyre/detail/base/counter.hpp>
#include <gyre/detail/driver/operation.hpp>
#include <gyre/driver/driver.hpp>

#include <memory>

namespace gyre::detail {

/// How a loop waits and is woken. Everything but `ring` is for the thread that made the driver.
///
/// Operations complete only inside `poll`, `wait` and `collect_all`, each exactly once.
class io_driver {
 public:
  io_driver() = default;
  io_driver(io_driver&&) = delete;
  virtual ~io_driver() = default;

  [[nodiscard]] virtual driver kind() const noexcept = 0;

  virtual void submit(operation& request) noexcept = 0;

  /// The same with ordinary system calls, for a request that a ring has given up on, or would wait for badly.
  virtual void submit_plainly(operation& request) noexcept { submit(request); }

  /// Asks a request in flight to end early. It still completes, with its result or with `-ECANCELED`.
  virtual void cancel(operation& request) noexcept = 0;

  /// Whether `poll` has something to do. Cheap enough to spin on.
  virtual bool has_events() noexcept = 0;

  /// Hands requests to the kernel and completes those that have ended, without blocking. True if there were any.
  virtual bool poll() noexcept = 0;

  /// The same, but first blocks until a request ends, the driver is rung, or `timeout` passes. May return early.
  virtual void wait(nanoseconds timeout) noexcept = 0;

  /// Completes every request that could end before this call. `poll` may leave some for the next.
  virtual void collect_all() noexcept = 0;

  /// Ends the current `wait` or else the next. For any thread.
  virtual void ring() noexcept = 0;

  /// A descriptor that is readable while `poll` has something to do, for a hosted loop.
  [[nodiscard]] virtual int native_handle() const noexcept = 0;
};

struct driver_settings {
  driver kind;
  unsigned ring_entries;
  bool hosted;
  counter& in_flight;           ///< The driver keeps the number of its operations here.
  bool borrows_thread = false;  ///< The thread is the user's, and goes on after the driver has gone.
};

/// Throws: `std::system_error` that names the cause and the cure; `std::invalid_argument` for a bad `GYRE_DRIVER`.
std::unique_ptr<io_driver> make_driver(const driver_settings& settings);

std::unique_ptr<io_driver> make_uring_driver(const driver_settings& settings);
std::unique_ptr<io_driver> make_epoll_driver(const driver_settings& settings);
std::unique_ptr<io_driver> make_blocking_queue_driver();

}  // namespace gyre::detail
