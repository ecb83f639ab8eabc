#include <gyre/detail/stream/byte_queue.hpp>

#include <algorithm>

namespace gyre::detail {

std::size_t byte_queue::pop(std::span<std::byte> buffer) noexcept {
  const std::size_t count = std::min(buffer.size(), size());
  if (count != 0) std::memcpy(buffer.data(), front_, count);
  drop(count);
  return count;
}

// Bytes are moved only when that leaves at least as many free, which is what keeps the cost linear.
void byte_queue::make_room(std::size_t count) {
  const std::size_t held = size();
  if (held != 0 && room().size() >= count) return;
  const std::size_t needed = held + std::max(held, count);
  if (needed > capacity()) {
    reallocate(needed);
    return;
  }
  if (held != 0) std::memmove(storage_.get(), front_, held);
  front_ = storage_.get();
  back_ = front_ + held;
}

bool byte_queue::release() noexcept {
  if (!empty()) return false;
  *this = {};
  return true;
}

void byte_queue::release_if_oversized(std::size_t usual_capacity) noexcept {
  constexpr std::size_t oversize = 4;
  if (capacity() / oversize > usual_capacity) release();
}

byte_queue::storage byte_queue::reallocate(std::size_t new_capacity) {
  storage fresh(new char[new_capacity]);
  back_ = std::copy(front_, back_, fresh.get());
  front_ = fresh.get();
  end_ = front_ + new_capacity;
  return std::exchange(storage_, std::move(fresh));
}

}  // namespace gyre::detail
