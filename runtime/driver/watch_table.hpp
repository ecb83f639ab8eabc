// Which requests wait for which descriptor, and what the kernel has been asked to report.
//
// A registration stays between requests, which saves two system calls on each. Nobody says when a socket is closed or
// moves to another loop, so nothing here is trusted further than is safe:
// - A number stands for the same file only while requests bring the same identity. Any other request registers anew.
// - An event is only a reason to try again, so one that belongs to an earlier file does no harm.
// - Events that come twice with nobody waiting for them are given up, so a socket that has left stops waking the loop.
#pragma once

#include <gyre/detail/base/list.hpp>
#include <gyre/detail/driver/operation.hpp>
#include "driver/epoll_set.hpp"

#include <cstdint>
#include <deque>
#include <memory>
#include <memory_resource>

namespace gyre::detail {

class watch_table {
 public:
  explicit watch_table(epoll_set& kernel) : kernel_(kernel) {}

  /// How many descriptors have been watched.
  [[nodiscard]] std::size_t size() const noexcept { return storage_ ? storage_->watches.size() : 0; }

  /// Whether a request on the same open file has been parked before.
  [[nodiscard]] bool knows_file(const operation& request, const io_uring_sqe& sqe) noexcept;

  /// Parks a request that is known to find nothing to read, without a system call. False if it has to be tried.
  bool park_if_drained(operation& request, const io_uring_sqe& sqe) noexcept;

  /// Parks a request that was not ready. Gives 0 or an `errno`: `EAGAIN`, as a ring does, for a receive on a socket
  /// that is shut down for reading.
  int park(operation& request, const io_uring_sqe& sqe) noexcept;

  /// Takes note of a request that waits no longer, while its descriptor is still open.
  void note_end(const operation& request, const io_uring_sqe& sqe, int result) noexcept;

  /// Moves the requests that `events` may let go on to `woken`. A descriptor that was never parked on is passed over.
  void wake(int fd, std::uint32_t events, list<operation>& woken) noexcept;

 private:
  /// Whether a read that does not fill its buffer has taken all there is. That holds for TCP until the stream ends or
  /// has urgent data. Datagrams, and Unix streams that carry descriptors, stop short with more to come.
  enum class short_read : std::uint8_t { unknown, drains, proves_nothing };

  struct watch {
    list<operation> waiting;
    std::uint64_t identity = 0;
    std::uint16_t registered = 0;  ///< Events.
    std::uint16_t unheeded = 0;    ///< Events that came with nobody waiting, and that no request has wanted since.
    short_read reads = short_read::unknown;
    bool drained = false;  ///< There is nothing to read, or else an event is on its way.
    bool input_shut_down = false;
  };

  // The table only grows. Its small blocks, strewn among those of connections, would keep the heap from shrinking.
  struct storage {
    std::pmr::monotonic_buffer_resource memory{std::size_t{512} * 1024};
    std::pmr::deque<watch> watches{&memory};
    std::pmr::deque<std::uint32_t> by_number{&memory};  ///< A place in `watches`, from 1. Most are other loops'.
  };

  [[nodiscard]] watch* find(int fd) noexcept;
  void add(int fd);
  void narrow(int fd, watch& entry, std::uint32_t events) noexcept;

  epoll_set& kernel_;
  std::unique_ptr<storage> storage_;  ///< Made for the first request that is parked.
};

}  // namespace gyre::detail
