#include <gyre/base/errors.hpp>
#include "base/real_time.hpp"
#include "driver/io_driver.hpp"
#include "os/blocking.hpp"

#include <mutex>
#include <utility>

namespace gyre::detail {
namespace {

/// Sleeps on a condition variable, as the consumer of a blocking queue does.
class blocking_queue_driver final : public io_driver {
 public:
  [[nodiscard]] driver kind() const noexcept override { return driver::blocking_queue; }

  void submit(operation& /*request*/) noexcept override { abort_with("I/O reached a blocking-queue driver"); }
  void cancel(operation& /*request*/) noexcept override {}
  bool has_events() noexcept override { return false; }
  bool poll() noexcept override { return false; }
  void collect_all() noexcept override {}

  void wait(nanoseconds timeout) noexcept override {
    std::unique_lock lock(mutex_);
    queued_.wait_until(lock, as_steady(after(real_now(), timeout)), [this] { return std::exchange(rung_, false); });
  }

  void ring() noexcept override {
    {
      const std::lock_guard lock(mutex_);
      rung_ = true;
    }
    queued_.notify_one();
  }

  [[nodiscard]] int native_handle() const noexcept override { return -1; }

 private:
  std::mutex mutex_;
  thread_condition queued_;
  bool rung_ = false;
};

}  // namespace

std::unique_ptr<io_driver> make_blocking_queue_driver() { return std::make_unique<blocking_queue_driver>(); }

}  // namespace gyre::detail
