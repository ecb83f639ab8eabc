#include <gyre/stream/memory_stream.hpp>

#include <gyre/base/errors.hpp>
#include <gyre/detail/stream/byte_queue.hpp>
#include "base/checks.hpp"
#include "io/descriptor.hpp"

#include <algorithm>
#include <cerrno>

namespace gyre {
namespace detail {

/// One direction. Whoever changes it also carries out, under the lock, what the waiters can now do.
class memory_pipe : public guarded_state {
  using request = basic_memory_wait::request;

 public:
  memory_pipe(std::size_t capacity, connection_id reader, connection_id writer)
      : capacity_(capacity), reader_{.connection = reader}, writer_{.connection = writer} {}

  [[nodiscard]] connection_id connection(bool reading) const noexcept {
    return (reading ? reader_ : writer_).connection;
  }

  bool start(basic_memory_wait& wanted, waiter who) {
    wake_list woken;
    const biased_lock::guard guard(lock);
    const bool reads = wanted.request_ == request::read;
    end& side = reads ? reader_ : writer_;
    if (!side.waiting.empty()) {
      throw_misuse("two reads or two writes at once on a memory_stream; await one before starting the other");
    }
    if (side.closed) return fail(wanted, EBADF);
    const bool ended = attempt(wanted);
    if (!ended) wanted.join(side.waiting, *this, who);
    settle(woken);
    return ended;
  }

  void close(bool reading) noexcept {
    wake_list woken;
    const biased_lock::guard guard(lock);
    (reading ? reader_ : writer_).closed = true;
    settle(woken);
  }

  void tear() noexcept {
    const biased_lock::guard guard(lock);
    torn_ = true;
  }

 private:
  struct end {
    const connection_id connection;
    list<basic_memory_wait> waiting{};  ///< At most one.
    bool closed = false;
  };

  static bool fail(basic_memory_wait& wanted, int failure) noexcept {
    wanted.failure_ = failure;
    return true;
  }

  bool attempt(basic_memory_wait& wanted) {
    if (wanted.request_ == request::read) {
      wanted.count_ = bytes_.pop(wanted.into_);
      return wanted.count_ != 0 || wanted.into_.empty() || shut_down_ || writer_.closed;
    }
    if (wanted.request_ == request::shutdown) return shut_down_ = true;
    if (shut_down_ || torn_ || reader_.closed) return fail(wanted, EPIPE);
    wanted.count_ = std::min(wanted.from_.size(), capacity_ - bytes_.size());
    bytes_.make_room(wanted.count_);
    bytes_.push(wanted.from_.first(wanted.count_));
    wanted.from_ = wanted.from_.subspan(wanted.count_);
    return wanted.from_.empty() || (wanted.count_ != 0 && wanted.request_ == request::write_some);
  }

  // A read makes room for the writer, whose bytes cannot be for that reader any more: one pass is enough.
  void settle(wake_list& woken) {
    for (end* side : {&reader_, &writer_}) {
      if (side->waiting.empty()) continue;
      basic_memory_wait& parked = side->waiting.front();
      if (side->closed ? fail(parked, ECANCELED) : attempt(parked)) woken.add(side->waiting.pop_front());
    }
  }

  byte_queue bytes_;
  std::size_t capacity_;
  end reader_;
  end writer_;
  bool shut_down_ = false;
  bool torn_ = false;
};

bool basic_memory_wait::start(waiter who) {
  if (pipe_) return pipe_->start(*this, who);
  failure_ = EBADF;
  return true;
}

std::string basic_memory_wait::describe() const {
  return request_ == request::read ? "read from a memory_stream" : "write to a memory_stream";
}

std::size_t basic_memory_wait::checked_count() const {
  if (failure_ != 0) throw_errno(failure_, describe(), {}, connection());
  return count_;
}

connection_id basic_memory_wait::connection() const noexcept {
  return pipe_ ? pipe_->connection(request_ == request::read) : connection_id::none;
}

void basic_memory_wait::on_withdrawn() noexcept {
  silence_probe::note_cancelled_wait(connection());
  if (request_ == request::write_all) pipe_->tear();
}

}  // namespace detail

std::pair<memory_stream, memory_stream> memory_stream::pair(std::size_t capacity) {
  detail::check_not_zero("the capacity of a memory_stream", capacity);
  std::pair<memory_stream, memory_stream> ends;
  const auto first = detail::as_connection(detail::new_identity());
  const auto second = detail::as_connection(detail::new_identity());
  ends.first.in_ = ends.second.out_ = std::make_shared<detail::memory_pipe>(capacity, first, second);
  ends.first.out_ = ends.second.in_ = std::make_shared<detail::memory_pipe>(capacity, second, first);
  return ends;
}

memory_stream& memory_stream::operator=(memory_stream&& other) noexcept {
  if (this != &other) {
    close();
    in_ = std::move(other.in_);
    out_ = std::move(other.out_);
  }
  return *this;
}

detail::connection_id memory_stream::connection() const noexcept {
  return in_ ? in_->connection(true) : detail::connection_id::none;
}

void memory_stream::close() noexcept {
  if (!in_) return;
  in_->close(true);
  out_->close(false);
}

}  // namespace gyre
