#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace gyre::detail {

/// Contiguous bytes that are added at the back and dropped from the front. Only `make_room` and `reallocate` move them.
class byte_queue {
 public:
  using storage = std::unique_ptr<char[]>;  // NOLINT(modernize-avoid-c-arrays): a vector would zero it

  byte_queue() = default;
  byte_queue(byte_queue&& other) noexcept { *this = std::move(other); }
  byte_queue& operator=(byte_queue&& other) noexcept {
    storage_ = std::move(other.storage_);
    front_ = std::exchange(other.front_, nullptr);
    back_ = std::exchange(other.back_, nullptr);
    end_ = std::exchange(other.end_, nullptr);
    return *this;
  }
  ~byte_queue() = default;

  [[nodiscard]] std::string_view view() const noexcept { return {front_, size()}; }
  [[nodiscard]] std::size_t size() const noexcept { return static_cast<std::size_t>(back_ - front_); }
  [[nodiscard]] bool empty() const noexcept { return front_ == back_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return static_cast<std::size_t>(end_ - storage_.get()); }
  [[nodiscard]] std::span<char> room() const noexcept { return {back_, end_}; }

  void commit(std::size_t count) noexcept { back_ += count; }
  void drop(std::size_t count) noexcept { front_ += count; }

  /// There must be room.
  void push(std::span<const std::byte> bytes) noexcept {
    if (!bytes.empty()) std::memcpy(back_, bytes.data(), bytes.size());
    commit(bytes.size());
  }

  /// Moves as many bytes as fit into `buffer`, and gives their count.
  std::size_t pop(std::span<std::byte> buffer) noexcept;

  /// Makes room for `count` more bytes, at a cost that is linear in the bytes that pass through.
  void make_room(std::size_t count);

  /// Frees the storage if it is empty, and says whether it was.
  bool release() noexcept;

  /// The same, but only if a burst has made it several times `usual_capacity`.
  void release_if_oversized(std::size_t usual_capacity) noexcept;

  /// Moves the bytes to new storage, and gives the old.
  storage reallocate(std::size_t new_capacity);

 private:
  storage storage_;
  char* front_ = nullptr;
  char* back_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace gyre::detail
