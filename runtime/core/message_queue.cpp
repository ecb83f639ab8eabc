#include "core/message_queue.hpp"

#include <algorithm>
#include <memory>
#include <new>
#include <utility>

namespace gyre::detail {

message_queue::message_queue() : spare_count_(1) {
  auto spare = std::make_unique<chunk>();
  read_chunk_ = write_chunk_ = new chunk;
  write_ = read_ = warmed_ = warm_limit_ = write_chunk_->slots.data();
  spares_.store(spare.release(), std::memory_order_relaxed);
}

message_queue::~message_queue() {
  for (chunk* chain : {read_chunk_, spares_.load()}) {
    while (chain != nullptr) delete std::exchange(chain, chain->next);
  }
}

bool message_queue::grow() noexcept {
  // Acquire pairs with `leave_chunk`: the consumer has finished with the chunk.
  chunk* fresh = spares_.load(std::memory_order_acquire);
  while (fresh != nullptr && !spares_.compare_exchange_weak(fresh, fresh->next, std::memory_order_acquire)) {
  }
  if (fresh != nullptr) {
    spare_count_.fetch_sub(1, std::memory_order_relaxed);
    fresh->next = nullptr;
  } else {
    fresh = new (std::nothrow) chunk;
    if (fresh == nullptr) return false;
  }
  write_chunk_->next = fresh;
  write_chunk_ = fresh;
  write_ = fresh->slots.data();
  return true;
}

void message_queue::look_ahead() noexcept {
  if (read_ == read_chunk_->slots.end()) leave_chunk();
  warm_limit_ =
      read_ + std::min(static_cast<std::ptrdiff_t>(snapshot_end_ - popped()), read_chunk_->slots.end() - read_);
  const message* const first_limit = read_ + std::min(read_ahead, warm_limit_ - read_);
  for (warmed_ = read_; warmed_ != first_limit; ++warmed_) warm_up(*warmed_);
}

void message_queue::leave_chunk() noexcept {
  chunk* used = std::exchange(read_chunk_, read_chunk_->next);
  read_ = read_chunk_->slots.data();
  if (spare_count_.load(std::memory_order_relaxed) >= max_spares) {
    delete used;
    return;
  }
  spare_count_.fetch_add(1, std::memory_order_relaxed);
  used->next = spares_.load(std::memory_order_relaxed);
  while (!spares_.compare_exchange_weak(used->next, used, std::memory_order_release, std::memory_order_relaxed)) {
  }
}

}  // namespace gyre::detail
