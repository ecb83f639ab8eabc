#include "driver/plain_requests.hpp"

#include "driver/system_calls.hpp"

#include <cerrno>

namespace gyre::detail {

bool plain_requests::cancel(operation& request) noexcept {
  if (request.linked()) {
    request.unlink();
  } else if (!pooled_.withdraw(request)) {
    return false;
  }
  cancelled_.push_back(request);
  return true;
}

void plain_requests::carry_out() noexcept {
  for (const epoll_event& event : kernel_.take()) watches_.wake(event.data.fd, event.events, to_try_);
  if (pooled_.any_ended()) pooled_.take_ended([this](operation& request, int result) { complete(request, result); });

  list<operation> batch;  // What these submit as they complete waits for the next turn.
  batch.splice(to_try_);
  while (!batch.empty()) advance(batch.pop_front());
  batch.splice(cancelled_);
  while (!batch.empty()) end_cancelled(batch.pop_front());
}

// The kernel reports descriptors in the order they became ready, so peers that keep sending cannot prolong this.
void plain_requests::collect_all() noexcept {
  if (has_queued()) carry_out();
  for (std::size_t batches = watches_.size() / epoll_set::batch_size + 2; batches > 0 && any_parked(); --batches) {
    kernel_.collect(false);
    const bool was_last = kernel_.collected() < epoll_set::batch_size;
    carry_out();
    if (was_last) return;
  }
}

void plain_requests::advance(operation& request) noexcept {
  io_uring_sqe sqe{};
  request.prepare(sqe);
  if (watches_.park_if_drained(request, sqe)) return;
  const known_as unless_watched = request.is_on_cached_file() ? known_as::cached_file : known_as::nothing;
  const attempt tried =
      try_without_blocking(sqe, watches_.knows_file(request, sqe) ? known_as::stream : unless_watched);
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
void plain_requests::end_cancelled(operation& request) noexcept {
  io_uring_sqe sqe{};
  request.prepare(sqe);
  const attempt tried = try_without_blocking(sqe);
  if (tried.outcome == attempt::verdict::ended && tried.result != -EBADF) return end(request, sqe, tried.result);
  give_up(request, sqe, -ECANCELED);
}

// Whoever asks for a close has let go of the descriptor, so it is done here rather than not at all.
void plain_requests::give_up(operation& request, const io_uring_sqe& sqe, int result) noexcept {
  end(request, sqe, sqe.opcode == IORING_OP_CLOSE ? call_blocking(sqe) : result);
}

void plain_requests::end(operation& request, const io_uring_sqe& sqe, int result) noexcept {
  watches_.note_end(request, sqe, result);
  complete(request, result);
}

void plain_requests::complete(operation& request, int result) noexcept {
  --size_;
  in_flight_.subtract();
  request.complete(result, 0);
}

}  // namespace gyre::detail
