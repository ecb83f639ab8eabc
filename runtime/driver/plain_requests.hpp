// Does with readiness and ordinary system calls what a ring would. The epoll driver has every request carried out here,
// and the io_uring driver those that a ring gets wrong.
//
// A request in flight is in one place: queued to be tried, parked until its descriptor is ready, with the blocking
// pool, or cancelled. Only with the pool is its list node free. As on a ring, nothing is tried inside `submit`.
#pragma once

#include "driver/epoll_set.hpp"
#include "driver/io_driver.hpp"
#include "driver/pooled_requests.hpp"
#include "driver/watch_table.hpp"

namespace gyre::detail {

class plain_requests {
 public:
  /// Throws: as `epoll_set` does.
  plain_requests(io_driver& owner, const driver_settings& settings)
      : pooled_(owner, settings.hosted), in_flight_(settings.in_flight) {}

  /// Where parked requests wait. Its owner collects the events, and `carry_out` takes them.
  [[nodiscard]] epoll_set& kernel() noexcept { return kernel_; }
  [[nodiscard]] int fd() const noexcept { return kernel_.fd(); }

  /// Whether events may come. A registration outlasts its request.
  [[nodiscard]] bool has_watched() const noexcept { return watches_.size() != 0; }

  void submit(operation& request) noexcept {
    to_try_.push_back(request);
    ++size_;
    in_flight_.add();
  }

  /// False if the request is not here, or cannot be stopped.
  bool cancel(operation& request) noexcept;

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

  /// Whether `carry_out` has something to do.
  [[nodiscard]] bool has_queued() const noexcept {
    return !to_try_.empty() || !cancelled_.empty() || kernel_.collected() != 0 || pooled_.any_ended();
  }

  /// Whether it has nothing, so that the owner may sleep. That is then rung when the pool has ended a request.
  [[nodiscard]] bool allows_sleep() noexcept {
    pooled_.ask_for_ring();
    return !has_queued();
  }

  /// Whether any request is not with the pool, and so may be waiting for an event.
  [[nodiscard]] bool any_parked() const noexcept { return size_ > pooled_.size(); }

  /// Tries every request that may be able to go on, and completes those that end.
  void carry_out() noexcept;

  /// The same after collecting every event that there is.
  void collect_all() noexcept;

 private:
  void advance(operation& request) noexcept;
  void end_cancelled(operation& request) noexcept;
  void give_up(operation& request, const io_uring_sqe& sqe, int result) noexcept;
  void end(operation& request, const io_uring_sqe& sqe, int result) noexcept;
  void complete(operation& request, int result) noexcept;

  epoll_set kernel_;
  watch_table watches_{kernel_};
  pooled_requests pooled_;
  list<operation> to_try_;
  list<operation> cancelled_;
  std::size_t size_ = 0;
  counter& in_flight_;
};

}  // namespace gyre::detail
