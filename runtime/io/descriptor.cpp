#include "io/descriptor.hpp"

#include "loop/engine.hpp"

#include <gyre/detail/io/handle.hpp>

#include <fmt/core.h>

#include <atomic>
#include <cerrno>
#include <stdexcept>

namespace gyre::detail {

std::uint64_t new_identity() noexcept {
  static constinit std::atomic<std::uint64_t> next{1};
  return next.fetch_add(1, std::memory_order_relaxed);
}

std::shared_ptr<descriptor> descriptor::make(unique_fd fd, label name, kind what) {
  return std::make_shared<descriptor>(std::move(fd), std::move(name), what);
}

descriptor::descriptor(unique_fd fd, label name, kind what) noexcept
    : identity_(new_identity()), label_(std::move(name)), fd_(std::move(fd)), kind_(what) {}

int descriptor::fd_if_open() noexcept {
  const spin_guard guard(lock_);
  return closed_ ? -1 : fd_.get();
}

std::string descriptor::name() const {
  const auto* address = std::get_if<endpoint>(&label_);
  return address != nullptr ? address->to_string() : std::get<std::string>(label_);
}

int descriptor::enter(descriptor_wait& request, direction way, executor& loop) {
  if (way == direction::neither) return share() ? 0 : EBADF;
  bool place_is_taken = false;
  {
    const spin_guard guard(lock_);
    if (closed_) return EBADF;
    if (way == direction::writing && output_torn_) return EPIPE;
    descriptor_wait*& place = operations_[static_cast<std::size_t>(way)];
    place_is_taken = place != nullptr;
    if (!place_is_taken && (!on_a_loop() || loop_ == &loop)) {
      place = &request;
      if (way == direction::writing) trickling_ = false;
      loop_ = &loop;
      return 0;
    }
  }
  if (!place_is_taken) {
    throw std::logic_error(
        fmt::format("a read and a write on {} from two loops at once; keep both on one loop", name()));
  }
  constexpr std::array<std::array<const char*, 2>, 3> verbs{{{"read", "write"}, {"accept"}, {"receive", "send"}}};
  throw std::logic_error(fmt::format("two {}s at once on {}; await one before starting the other",
                                     verbs[static_cast<std::size_t>(kind_)][static_cast<std::size_t>(way)], name()));
}

bool descriptor::share() noexcept {
  const spin_guard guard(lock_);
  if (!closed_) ++sharers_;
  return !closed_;
}

void descriptor::leave(direction way) noexcept {
  unique_fd closing;
  const spin_guard guard(lock_);
  if (way == direction::neither) {
    --sharers_;
  } else {
    operations_[static_cast<std::size_t>(way)] = nullptr;
  }
  if (closed_ && !in_use()) closing = std::move(fd_);
}

void descriptor::tear_output() noexcept {
  const spin_guard guard(lock_);
  output_torn_ = true;
}

bool descriptor::output_is_torn() noexcept {
  const spin_guard guard(lock_);
  return output_torn_;
}

void descriptor::close() noexcept {
  executor* busy_on = nullptr;
  {
    unique_fd closing;
    const spin_guard guard(lock_);
    if (std::exchange(closed_, true)) return;
    if (!in_use()) closing = std::move(fd_);
    if (!on_a_loop()) return;
    busy_on = loop_;
  }
  if (busy_on->owned_by_this_thread()) {
    interrupt_operations();
    if (kind_ != kind::stream) engine::of(*busy_on).io().collect_all();
    if (busy_on != executor::current()) busy_on->poke();
    return;
  }
  kept_for_close_ = shared_from_this();
  if (!busy_on->notify(&receive_close, this)) kept_for_close_.reset();
}

void descriptor::receive_close(void* address) noexcept {
  const auto self = std::move((*static_cast<descriptor**>(address))->kept_for_close_);
  self->interrupt_operations();
}

// No operation enters once the descriptor is closed, and those that have entered leave only on this loop.
void descriptor::interrupt_operations() noexcept {
  for (descriptor_wait* each : operations_) {
    if (each != nullptr) each->interrupt();
  }
}

std::string name_of(const descriptor* file) {
  return file != nullptr ? file->name() : "an object that was moved from or never opened";
}

void handle::close() noexcept {
  if (descriptor_) descriptor_->close();
}

bool handle::is_open() const noexcept { return native_handle() >= 0; }

int handle::native_handle() const noexcept { return descriptor_ ? descriptor_->fd_if_open() : -1; }

std::string handle::to_string() const { return name_of(descriptor_.get()); }

connection_id handle::connection() const noexcept {
  return descriptor_ ? descriptor_->connection() : connection_id::none;
}

handle& handle::operator=(handle&& other) noexcept {
  if (this != &other) {
    close();
    descriptor_ = std::move(other.descriptor_);
  }
  return *this;
}

}  // namespace gyre::detail
